<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Database\Eloquent\Collection;
use Illuminate\Database\Eloquent\Model;

/**
 * Adds casts, so that IDs read as strings. A cast that the application has set stays.
 *
 * @internal
 */
final class StringIds
{
    private const LARGEST_EXACT_IN_JAVASCRIPT = 2 ** 53 - 1;
    private const ID_COLUMN = '/(^|_)id$|^laravel_through_key$/';

    /**
     * Casts the columns, whatever they hold.
     */
    public static function cast(Model $model, string ...$columns): void
    {
        if ($columns !== []) {
            $model->mergeCasts(array_diff_key(array_fill_keys($columns, 'string'), $model->getCasts()));
        }
    }

    /**
     * Casts the foreign keys that hold a snowflake ID. Only their size tells them from auto-increment ones,
     * which must stay integers to equal the keys they point at.
     *
     * @param array<array-key, mixed> $attributes
     */
    public static function castForeignKeys(Model $model, array $attributes): void
    {
        foreach ($attributes as $column => $value) {
            $isLarge = is_int($value) && $value > self::LARGEST_EXACT_IN_JAVASCRIPT;
            if ($isLarge && preg_match(self::ID_COLUMN, (string) $column)) {
                self::cast($model, $column);
            }
        }
    }

    /**
     * Casts the pivots in a relation of $owner: the relation itself, or those of the models in it.
     */
    public static function castPivots(Model $owner, mixed $relation): void
    {
        self::castPivot($owner, $relation);
        foreach ($relation instanceof Collection ? $relation : [] as $related) {
            foreach ($related instanceof Model ? $related->getRelations() : [] as $pivot) {
                self::castPivot($related, $pivot);
            }
        }
    }

    private static function castPivot(Model $related, mixed $pivot): void
    {
        // Only a pivot that a many-to-many relation has made has a parent.
        if (!$pivot instanceof Model || !property_exists($pivot, 'pivotParent') || $pivot->pivotParent === null) {
            return;
        }
        $sides = [[$pivot->pivotParent, $pivot->getForeignKey()], [$related, $pivot->getRelatedKey()]];
        foreach ($sides as [$model, $column]) {
            if ($column !== null && self::hasStringKey($model)) {
                self::cast($pivot, $column);
            }
        }
        self::castForeignKeys($pivot, $pivot->getAttributes());
    }

    private static function hasStringKey(Model $model): bool
    {
        $key = $model->getKeyName();
        return is_string($key) && in_array($model->getCasts()[$key] ?? null, ['string', SnowflakeCast::class], true);
    }
}
