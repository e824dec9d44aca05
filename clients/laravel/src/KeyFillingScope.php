<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Database\Eloquent\Builder;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Scope;
use Illuminate\Database\Query\Builder as Query;

/**
 * Puts a KeyFillingQuery under a model's queries. It is a scope because many packages' traits
 * override newBaseQueryBuilder(), and PHP refuses a second trait that does.
 *
 * @internal
 */
final class KeyFillingScope implements Scope
{
    /**
     * Laravel calls this for each new query. A query class of the application's own stays.
     */
    public function extend(Builder $builder): void
    {
        [$query, $model] = [$builder->getQuery(), $builder->getModel()];
        if ($query::class === Query::class && is_string($model->getKeyName())) {
            $builder->setQuery(KeyFillingQuery::copyOf($query, $model->getTable(), $model->getKeyName()));
        }
    }

    /**
     * Adds no condition.
     */
    public function apply(Builder $builder, Model $model): void
    {
    }
}
