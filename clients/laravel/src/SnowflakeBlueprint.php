<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Database\Schema\Blueprint;

/**
 * The Blueprint of migrations. Up to 11.34, Laravel's takes every key without auto-increment for a UUID.
 *
 * @internal
 */
final class SnowflakeBlueprint extends Blueprint
{
    /** @inheritDoc */
    public function foreignIdFor(mixed $model, mixed $column = null): mixed
    {
        return in_array(Snowflakes::class, class_uses_recursive($model), true)
            ? $this->foreignSnowflakeFor($model, $column)
            : parent::foreignIdFor($model, $column);
    }
}
