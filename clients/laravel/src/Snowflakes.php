<?php

declare(strict_types=1);

namespace Snowflake;

/**
 * Gives a new model an ID, unless its key is already set.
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
    }

    /**
     * Tells Eloquent that the database does not make the key.
     */
    public function getIncrementing(): bool
    {
        return false;
    }

    /**
     * Fills the key when no listener has run: saveQuietly(), Event::fake(), seeders without model events.
     *
     * @return array<string, mixed>
     */
    protected function getAttributesForInsert()
    {
        $this->fillSnowflakeKey();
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
