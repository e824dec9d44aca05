<?php

declare(strict_types=1);

require getenv('FIRNTEST_APP') . '/bootstrap/autoload.php';
require __DIR__ . '/TestCase.php';
