<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Contracts\Database\Eloquent\CastsAttributes;
use InvalidArgumentException;

/**
 * Stores an ID as an integer and reads it as a string, which JavaScript cannot round.
 *
 * @implements CastsAttributes<string, int|string>
 */
class SnowflakeCast implements CastsAttributes
{
    /**
     * @param \Illuminate\Database\Eloquent\Model $model
     * @param int|string|null $value
     * @param array<string, mixed> $attributes
     */
    public function get(mixed $model, string $key, mixed $value, array $attributes): ?string
    {
        return $value === null ? null : (string) $value;
    }

    /**
     * @param \Illuminate\Database\Eloquent\Model $model
     * @param array<string, mixed> $attributes
     * @throws InvalidArgumentException for a value that (int) would turn into another ID
     */
    public function set(mixed $model, string $key, mixed $value, array $attributes): ?int
    {
        if ($value === null || is_int($value)) {
            return $value;
        }
        if (is_string($value) && (string) (int) $value === $value) {
            return (int) $value;
        }
        $found = is_scalar($value) ? substr(var_export($value, true), 0, 40) : get_debug_type($value);
        throw new InvalidArgumentException("$key cannot be $found: an ID is an integer below 2^63, or its digits.");
    }
}
