<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Foundation\Testing\TestCase as LaravelTestCase;
use Illuminate\Support\Facades\DB;
use Throwable;

abstract class TestCase extends LaravelTestCase
{
    public function createApplication()
    {
        $app = require getenv('FIRNTEST_APP') . '/bootstrap/app.php';
        $app->make(Kernel::class)->bootstrap();
        return $app;
    }

    /** @return array<string, array{string}> */
    public static function databases(): array
    {
        return ['sqlite' => ['sqlite'], 'mysql' => ['mysql']];
    }

    protected function migrate(string $database = 'sqlite'): void
    {
        config(['database.default' => $database]);
        $this->artisan('migrate')->assertExitCode(0)->run();
        DB::beginTransaction();
        $this->beforeApplicationDestroyed(fn () => DB::rollBack());
    }

    protected function assertIds(int $count, array $ids): void
    {
        $this->assertCount($count, $ids);
        $this->assertContainsOnly('string', $ids);
        $this->assertCount($count, array_unique(preg_grep('/^[1-9]\d{15,18}$/', $ids)));
    }

    /** Returns the message of the exception that $action must throw. */
    protected function messageOf(string $class, callable $action): string
    {
        try {
            $action();
        } catch (Throwable $thrown) {
            $this->assertInstanceOf($class, $thrown, (string) $thrown);
            return $thrown->getMessage();
        }
        $this->fail("No $class was thrown.");
    }
}
