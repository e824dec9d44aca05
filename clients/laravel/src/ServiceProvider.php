<?php

declare(strict_types=1);

namespace Snowflake;

use Illuminate\Contracts\Container\Container;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Database\Schema\ColumnDefinition;
use Illuminate\Database\Schema\ForeignIdColumnDefinition;
use Illuminate\Support\ServiceProvider as BaseServiceProvider;

/**
 * Adds the "snowflake" service, its settings and the column types. Laravel discovers it.
 */
class ServiceProvider extends BaseServiceProvider
{
    private const CONFIG = __DIR__ . '/../config/snowflake.php';

    /**
     * Binds the client, which connects when it is first asked for an ID.
     */
    public function register(): void
    {
        $this->mergeConfigFrom(self::CONFIG, 'snowflake');
        $this->app->singleton(
            'snowflake',
            static fn (Container $app): Client => new Client(new Settings($app->make('config')->get('snowflake', [])))
        );
        $this->app->alias('snowflake', Client::class);
        $this->app->bindIf(Blueprint::class, SnowflakeBlueprint::class);
    }

    /**
     * Offers the settings to vendor:publish and the column types to migrations.
     */
    public function boot(): void
    {
        $this->publishes([self::CONFIG => $this->app->configPath('snowflake.php')], 'snowflake-config');

        // Laravel binds $this in a macro to the Blueprint.
        Blueprint::macro(
            'snowflake',
            fn (string $column = 'id'): ColumnDefinition => $this->unsignedBigInteger($column)
        );
        Blueprint::macro(
            'foreignSnowflake',
            fn (string $column): ForeignIdColumnDefinition => $this->foreignId($column)
        );
        Blueprint::macro(
            'foreignSnowflakeFor',
            fn (Model|string $model, ?string $column = null): ForeignIdColumnDefinition
                => $this->addColumnDefinition(
                    new ForeignSnowflakeColumn($this, is_string($model) ? new $model() : $model, $column)
                )
        );
    }
}
