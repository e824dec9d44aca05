<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use App\Note;
use App\Post;
use App\PostFactory;
use Illuminate\Database\Eloquent\Builder;
use Illuminate\Database\Eloquent\Concerns\HasUuids;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Query\Builder as Query;
use Illuminate\Support\Facades\DB;
use Snowflake\Snowflakes;

final class BulkInsertTest extends TestCase
{
    private function requireMethod(string $class, string $method): void
    {
        if (!method_exists($class, $method)) {
            $this->markTestSkipped("This Laravel has no $method().");
        }
    }

    /** @dataProvider databases */
    public function testInsertFillsEmptyKeys(string $database): void
    {
        $this->migrate($database);
        Note::insert([]);
        Note::insert(['slug' => 'one']);
        Note::insert([['slug' => 'a'], ['id' => 7, 'slug' => 'preset'], ['id' => null, 'slug' => 'b']]);
        $this->assertSame(1, Note::withoutGlobalScopes()->insertOrIgnore([['slug' => 'a'], ['slug' => 'c']]));
        Note::query()->updateOrInsert(['slug' => 'd'], ['views' => 1]);
        $id = Note::insertGetId(['slug' => 'e']);

        $this->assertSame(['preset', 'e'], [Note::find(7)->slug, Note::find($id)->slug]);
        $this->assertIds(6, Note::whereKeyNot(7)->get()->modelKeys());
    }

    /** @dataProvider databases */
    public function testUpsertKeepsAStoredKey(string $database): void
    {
        $this->migrate($database);
        $old = Note::create(['slug' => 'old']);
        Note::upsert([['slug' => 'old', 'views' => 1], ['slug' => 'new', 'views' => 1]], 'slug');
        Note::query()->toBase()->upsert(['slug' => 'old', 'views' => 2], 'slug');

        $this->assertSame(2, $old->fresh()->views);
        $this->assertIds(2, Note::all()->modelKeys());
    }

    public function testOtherTablesGetNoKey(): void
    {
        $this->migrate();
        Note::from('roles')->insert(['id' => null]);
        $this->assertSame([1], DB::table('roles')->pluck('id')->all());
    }

    /** @dataProvider databases */
    public function testFillAndInsert(string $database): void
    {
        $this->requireMethod(Builder::class, 'fillAndInsert');
        $this->migrate($database);
        Post::fillAndInsert([['title' => 'a'], ['title' => 'b']]);
        Post::fillAndInsertOrIgnore([['title' => 'c']]);
        $this->assertSame('d', Post::find(Post::fillAndInsertGetId(['title' => 'd']))->title);
        $this->assertIds(4, Post::all()->modelKeys());
    }

    /** @dataProvider databases */
    public function testFactoryInsert(string $database): void
    {
        $this->requireMethod(PostFactory::class, 'insert');
        $this->migrate($database);
        PostFactory::new()->count(3)->insert();
        $this->assertIds(3, Post::all()->modelKeys());
    }

    public function testInsertOrIgnoreReturning(): void
    {
        $this->requireMethod(Query::class, 'insertOrIgnoreReturning');
        $this->migrate();
        $rows = Note::query()->toBase()->insertOrIgnoreReturning([['slug' => 'a']], ['id']);
        $this->assertIds(1, [(string) $rows[0]->id]);
    }

    /** Newer versions of Laravel call this hook for their bulk inserts. */
    public function testSetUniqueIds(): void
    {
        $note = new Note();
        $note->setUniqueIds();
        $this->assertIds(1, [$note->id]);
    }

    public function testUuidInASecondColumn(): void
    {
        $this->requireMethod(HasUuids::class, 'newUniqueId');
        $this->migrate();
        $note = new class extends Model {
            use HasUuids, Snowflakes {
                Snowflakes::getIncrementing insteadof HasUuids;
            }

            public $timestamps = false;
            protected $table = 'notes';

            /** @return list<string> */
            public function uniqueIds(): array
            {
                return ['slug'];
            }
        };
        $note->save();
        $this->assertIds(1, [$note->id]);
        $this->assertSame(36, strlen($note->fresh()->slug));
    }
}
