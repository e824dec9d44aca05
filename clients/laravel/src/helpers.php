<?php

declare(strict_types=1);

if (!function_exists('snowflake')) {
    /**
     * Returns a new ID in decimal.
     *
     * @throws \Snowflake\UnavailableException
     */
    function snowflake(): string
    {
        return resolve('snowflake')->id();
    }
}
