<?php

declare(strict_types=1);

namespace Snowflake;

/**
 * Gives a new row an ID, unless its key is already set, and reads IDs as strings.
 *
 * Overrides of Eloquent's methods declare no return type, or a subclass could not override them as Eloquent does.
 *
 * @mixin \Illuminate\Database\Eloquent\Model
 */
trait Snowflakes
{
    /**
     * Fills the key in time for the "creating" method of an observer.
     */
    public static function bootSnowflakes(): void
    {
        static::creating(static function (self $model): void {
            $model->fillSnowflakeKey();
        });
        static::addGlobalScope(new KeyFillingScope());
    }

    /**
     * Makes the key a string, whether the model is new or loaded.
     */
    public function initializeSnowflakes(): void
    {
        if (method_exists($this, 'initializeModelAttributes')) {
            $this->initializeModelAttributes(); // Laravel 13 would read #[Table(key: ...)] too late
        }
        StringIds::cast($this, ...(array) $this->getKeyName());
    }

    /**
     * Tells Eloquent that the database does not make the key.
     */
    public function getIncrementing(): bool
    {
        return false;
    }

    /**
     * Fills the key for fillAndInsert() and a factory's insert().
     *
     * @return void
     */
    public function setUniqueIds()
    {
        $this->fillSnowflakeKey();
        if (method_exists(parent::class, 'setUniqueIds')) {
            parent::setUniqueIds();
        }
    }

    /**
     * @param array<string, mixed> $attributes
     * @param bool $sync
     * @return $this
     */
    public function setRawAttributes(array $attributes, mixed $sync = false)
    {
        StringIds::castForeignKeys($this, $attributes);
        return parent::setRawAttributes($attributes, $sync);
    }

    /**
     * @param string $relation
     * @return $this
     */
    public function setRelation(mixed $relation, mixed $value)
    {
        StringIds::castPivots($this, $value);
        return parent::setRelation($relation, $value);
    }

    /**
     * Fills the key when no listener has run: saveQuietly(), Event::fake(), seeders without model events.
     *
     * @return array<string, mixed>
     */
    protected function getAttributesForInsert()
    {
        $this->fillSnowflakeKey();
        StringIds::castForeignKeys($this, $this->attributes);
        return parent::getAttributesForInsert();
    }

    /**
     * @throws UnavailableException
     */
    private function fillSnowflakeKey(): void
    {
        if (empty($this->getKey())) {
            $this->setAttribute($this->getKeyName(), snowflake());
        }
    }
}
