<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Seeder;

class PostSeeder extends Seeder
{
    public function run(): void
    {
        PostFactory::new()->count(1000)->create();
    }
}
