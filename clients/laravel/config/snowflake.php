<?php

declare(strict_types=1);

return [
    // The HTTP addresses of Firn servers that share one store and namespace:
    // an array, or one string with commas. When one fails the next is tried.
    'servers' => env('FIRN_SERVERS', 'http://127.0.0.1:6707'),

    // The servers' --token, if they have one.
    'token' => env('FIRN_TOKEN'),

    // Seconds to wait for each server, up to 60.
    'timeout' => env('FIRN_TIMEOUT', 2),
];
