<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Foundation\Testing\TestCase as LaravelTestCase;
use Throwable;

abstract class TestCase extends LaravelTestCase
{
    public function createApplication()
    {
        $app = require getenv('FIRNTEST_APP') . '/bootstrap/app.php';
        $app->make(Kernel::class)->bootstrap();
        return $app;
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
