<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Model;
use Snowflake\Snowflakes;

/** Has the trait and no casts. */
class Note extends Model
{
    use Snowflakes;

    public $timestamps = false;
    protected $guarded = [];
}
