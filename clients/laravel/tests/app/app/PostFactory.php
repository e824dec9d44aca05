<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Factories\Factory;

class PostFactory extends Factory
{
    protected $model = Post::class;

    public function definition(): array
    {
        return ['title' => 'seeded'];
    }

    // The system's Laravel comes without Faker.
    protected function withFaker()
    {
        return null;
    }
}
