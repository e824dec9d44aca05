<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\BelongsToMany;
use Snowflake\SnowflakeCast;
use Snowflake\Snowflakes;

class Post extends Model
{
    use Snowflakes;

    public $timestamps = false;
    protected $guarded = [];
    protected $casts = ['id' => SnowflakeCast::class, 'parent_id' => SnowflakeCast::class];

    public function tags(): BelongsToMany
    {
        return $this->belongsToMany(Tag::class, 'post_tag', 'post_id', 'label');
    }
}
