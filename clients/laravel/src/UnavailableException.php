<?php

declare(strict_types=1);

namespace Snowflake;

use RuntimeException;

/**
 * No server gave IDs. The message says what went wrong with each.
 */
final class UnavailableException extends RuntimeException
{
}
