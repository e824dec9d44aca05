<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\BelongsToMany;
use Illuminate\Database\Eloquent\Relations\HasMany;
use Illuminate\Database\Eloquent\Relations\MorphToMany;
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

    public function notes(): HasMany
    {
        return $this->hasMany(Note::class);
    }

    public function roles(): MorphToMany
    {
        return $this->morphToMany(Role::class, 'holder');
    }
}
