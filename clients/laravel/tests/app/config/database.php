<?php

declare(strict_types=1);

return [
    'default' => 'sqlite',
    'migrations' => 'migrations',
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'database' => ':memory:', 'foreign_key_constraints' => true],
        'mysql' => ['driver' => 'mysql', 'url' => env('FIRNTEST_MYSQL'), 'strict' => true],
    ],
];
