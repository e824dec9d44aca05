<?php

declare(strict_types=1);

use App\Post;
use App\Role;
use App\Tag;
use Illuminate\Database\Migrations\Migration;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\Schema;

return new class extends Migration {
    public function up(): void
    {
        Schema::create('posts', function (Blueprint $table) {
            $table->snowflake()->primary();
            $table->foreignSnowflake('parent_id')->nullable();
            $table->string('title');
        });
        Schema::create('tags', function (Blueprint $table) {
            $table->snowflake('code');
            $table->primary('code');
            $table->foreignSnowflake('parent_code')->nullable()->constrained('tags', 'code');
        });
        Schema::create('post_tag', function (Blueprint $table) {
            $table->snowflake()->primary();
            $table->foreignSnowflakeFor(Post::class)->constrained();
            $table->foreignSnowflakeFor(new Tag(), 'label')->constrained('tags', 'code');
        });
        Schema::create('roles', function (Blueprint $table) {
            $table->id();
        });
        Schema::create('holders', function (Blueprint $table) {
            $table->foreignIdFor(Role::class);
            $table->morphs('holder');
        });
        Schema::create('notes', function (Blueprint $table) {
            $table->snowflake()->primary();
            $table->foreignIdFor(Post::class)->nullable()->constrained();
            $table->foreignIdFor(Role::class)->nullable();
            $table->foreignSnowflakeFor(Tag::class, 'topic_id')->nullable()->constrained();
            $table->string('slug')->nullable()->unique();
            $table->bigInteger('views')->default(0);
        });
    }
};
