<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Model;
use Snowflake\Snowflakes;

class Tag extends Model
{
    use Snowflakes;

    public $timestamps = false;
    protected $primaryKey = 'code';
}
