<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Database\Query\Builder;
use Illuminate\Support\Collection;

/**
 * A query that gives an ID to each inserted row that has none, with one request for all of them.
 *
 * @internal
 */
final class KeyFillingQuery extends Builder
{
    // Both are null in the queries that Laravel derives from this one, such as a pivot table's.
    private ?string $keyTable = null;
    private ?string $keyName = null;

    /**
     * Returns a copy of $query that fills the column $keyName of $keyTable.
     */
    public static function copyOf(Builder $query, string $keyTable, string $keyName): self
    {
        $copy = new self($query->connection, $query->grammar, $query->processor);
        foreach (get_object_vars($query) as $property => $value) {
            $copy->$property = $value;
        }
        [$copy->keyTable, $copy->keyName] = [$keyTable, $keyName];
        return $copy;
    }

    /** @inheritDoc */
    public function insert(array $values): bool
    {
        return parent::insert($this->withKeys($values));
    }

    /** @inheritDoc */
    public function insertOrIgnore(array $values): int
    {
        return parent::insertOrIgnore($this->withKeys($values));
    }

    /** @inheritDoc */
    public function insertOrIgnoreReturning(array $values, array $returning = ['*'], mixed $uniqueBy = null): Collection
    {
        return parent::insertOrIgnoreReturning($this->withKeys($values), $returning, $uniqueBy);
    }

    /**
     * Returns the key that was sent, since MySQL reports only those that it makes itself.
     *
     * @param array<string, mixed> $values
     */
    public function insertGetId(array $values, mixed $sequence = null): mixed
    {
        if (!$this->isOnKeyTable() || ($sequence ?? $this->keyName) !== $this->keyName) {
            return parent::insertGetId($this->withKeys([$values])[0], $sequence);
        }
        [$row] = $this->withKeys([$values]);
        parent::insert($row);
        $id = $row[$this->keyName];
        return is_numeric($id) ? (int) $id : $id;
    }

    /** @inheritDoc */
    public function upsert(array $values, mixed $uniqueBy, mixed $update = null): int
    {
        // By default every column is updated, but a stored row must keep its key.
        $update ??= array_keys(is_array(reset($values)) ? reset($values) : $values);
        return parent::upsert($this->withKeys($values), $uniqueBy, $update);
    }

    private function isOnKeyTable(): bool
    {
        return $this->keyName !== null && $this->from === $this->keyTable;
    }

    /**
     * @param array<array-key, mixed> $values one row, or a list of rows
     * @return array<array-key, mixed>
     * @throws UnavailableException
     */
    private function withKeys(array $values): array
    {
        if ($values === [] || !$this->isOnKeyTable()) {
            return $values;
        }
        if (!is_array(reset($values))) {
            return $this->withKeys([$values])[0];
        }
        $keyless = array_keys(array_filter($values, fn (array $row): bool => empty($row[$this->keyName])));
        foreach ($keyless === [] ? [] : resolve('snowflake')->ids(count($keyless)) as $i => $id) {
            $values[$keyless[$i]][$this->keyName] = $id;
        }
        return $values;
    }
}
