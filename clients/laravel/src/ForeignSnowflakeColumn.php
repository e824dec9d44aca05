<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Database\Schema\ForeignIdColumnDefinition;
use Illuminate\Support\Fluent;

/**
 * A column that points at a model's key, and knows that model's table whatever its own name.
 *
 * @internal
 */
final class ForeignSnowflakeColumn extends ForeignIdColumnDefinition
{
    public function __construct(Blueprint $blueprint, private Model $target, ?string $name)
    {
        parent::__construct($blueprint, [
            'type' => 'bigInteger',
            'name' => $name ?: $target->getForeignKey(),
            'autoIncrement' => false,
            'unsigned' => true,
        ]);
    }

    /**
     * Adds the constraint, by default to the model's table and key.
     */
    public function constrained(mixed $table = null, mixed $column = null, mixed $indexName = null): Fluent
    {
        // Laravel's own table() and referencesModelColumn() modifiers set these attributes.
        $table ??= $this->get('table') ?? $this->target->getTable();
        $column ??= $this->get('referencesModelColumn')
            ?? ($table === $this->target->getTable() ? $this->target->getKeyName() : 'id');
        return $this->blueprint->foreign($this->get('name'), $indexName)->references($column)->on($table);
    }
}
