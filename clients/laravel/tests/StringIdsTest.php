<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use App\Note;
use App\Post;
use App\PostTag;
use App\Role;
use App\Tag;
use Illuminate\Database\Eloquent\Attributes\Table;
use Illuminate\Database\Eloquent\Model;
use Snowflake\Snowflakes;

final class StringIdsTest extends TestCase
{
    /** @dataProvider databases */
    public function testKeyHasOneTypeWithoutTheCast(string $database): void
    {
        $this->migrate($database);
        foreach ([Note::create(), Note::create(['id' => 7]), Tag::create()] as $made) {
            $read = $made->fresh();
            $this->assertTrue($made->is($read));
            $this->assertIsString($read->toArray()[$read->getKeyName()]);
            $this->assertFalse($read->isDirty());
        }
        $this->assertContainsOnly('string', Note::pluck('id'));
    }

    public function testApplicationsCastStays(): void
    {
        $note = new class extends Note {
            protected $casts = ['id' => 'integer', 'post_id' => 'integer'];
        };
        $row = ['id' => PHP_INT_MAX, 'post_id' => PHP_INT_MAX];
        $this->assertSame($row, $note->newFromBuilder($row)->toArray());
    }

    public function testKeyNamedByAnAttribute(): void
    {
        if (!class_exists(Table::class)) {
            $this->markTestSkipped('This Laravel has no #[Table].');
        }
        $tag = new #[Table(key: 'code')] class extends Model {
            use Snowflakes;
        };
        $this->assertSame('7', $tag->newFromBuilder(['code' => 7])->getKey());
    }

    /** @dataProvider databases */
    public function testForeignKeysEqualTheKeysTheyPointAt(string $database): void
    {
        $this->migrate($database);
        [$post, $role] = [Post::create(['title' => 'noted']), Role::create()];
        $made = Note::create(['post_id' => (int) $post->id, 'role_id' => $role->id, 'views' => PHP_INT_MAX]);
        foreach ([$made, $post->notes[0], Post::with('notes')->first()->notes[0]] as $note) {
            $this->assertSame($post->id, $note->toArray()['post_id']);
            $this->assertSame([$role->id, PHP_INT_MAX], [$note->role_id, $note->views]);
        }
        $reply = Post::create(['title' => 'reply', 'parent_id' => $post->id]);
        $reply->notes()->create();
        $through = $post->hasManyThrough(Note::class, Post::class, 'parent_id');
        $this->assertSame($post->id, $through->first()->toArray()['laravel_through_key']);
    }

    /** @dataProvider databases */
    public function testPivotsHoldStrings(string $database): void
    {
        $this->migrate($database);
        [$post, $tag, $id] = [Post::create(['id' => 7, 'title' => 'old key']), Tag::create(), snowflake()];
        $post->tags()->attach($tag, ['id' => $id]);
        $keys = ['post_id' => '7', 'label' => $tag->code];

        foreach ([$post->tags, Post::with('tags')->first()->tags, $post->tags()->get()] as $tags) {
            $this->assertSame($keys, json_decode($tags->toJson(), true)[0]['pivot']);
        }
        foreach ([$post->tags(), $post->tags()->using(PostTag::class)] as $tags) {
            $this->assertSame($keys + ['id' => $id], $tags->withPivot('id')->as('link')->first()->toArray()['link']);
        }
        $this->assertSame(1, $post->tags[0]->pivot->delete());
    }

    /** @dataProvider databases */
    public function testPivotBesideAutoIncrement(string $database): void
    {
        $this->migrate($database);
        [$post, $role] = [Post::create(['title' => 'held']), Role::create()];
        $post->roles()->sync([$role->id]);
        foreach ([$post->roles, Post::with('roles')->first()->roles, $role->posts()->get()] as $models) {
            $pivot = $models->toArray()[0]['pivot'];
            $this->assertSame([$post->id, $role->id], [$pivot['holder_id'], $pivot['role_id']]);
        }
    }
}
