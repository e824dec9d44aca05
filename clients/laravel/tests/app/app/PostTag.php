<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Relations\Pivot;
use Snowflake\Snowflakes;

class PostTag extends Pivot
{
    use Snowflakes;
}
