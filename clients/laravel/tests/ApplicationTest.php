<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use App\Post;
use App\PostSeeder;
use App\PostTag;
use App\Tag;
use Illuminate\Database\QueryException;
use Illuminate\Support\Facades\DB;
use InvalidArgumentException;
use Snowflake\ServiceProvider;
use Snowflake\UnavailableException;

final class ApplicationTest extends TestCase
{
    public function testPublishedConfigIsUsed(): void
    {
        $published = config_path('snowflake.php');
        $this->artisan('vendor:publish', ['--provider' => ServiceProvider::class])->assertExitCode(0)->run();
        try {
            $this->assertFileEquals(__DIR__ . '/../config/snowflake.php', $published);
            file_put_contents($published, str_replace("env('FIRN_TIMEOUT', 2)", '7', file_get_contents($published)));
            $this->refreshApplication();
            $this->assertSame(7, config('snowflake.timeout'));

            // The file that caneara/snowflake left behind does no harm.
            file_put_contents($published, '<?php return ["worker_node" => 1, "sequence_resolver" => Gone::class];');
            $this->refreshApplication();
            $this->assertIds(1, [snowflake()]);
        } finally {
            unlink($published);
        }
    }

    public function testColumnsAreUnsignedBigintsWithoutAutoIncrement(): void
    {
        $this->migrate('mysql');
        $columns = DB::select('SHOW COLUMNS FROM post_tag');
        $this->assertSame(['id', 'post_id', 'label'], array_column($columns, 'Field'));
        $this->assertCount(3, preg_grep('/^bigint(\(20\))? unsigned$/', array_column($columns, 'Type')));
        $this->assertSame(['PRI', 'MUL', 'MUL'], array_column($columns, 'Key'));
        $this->assertSame(['', '', ''], array_column($columns, 'Extra'));
    }

    public function testForeignKeysFollowTheirModels(): void
    {
        $this->migrate('mysql');
        $types = array_column(DB::select('SHOW COLUMNS FROM notes'), 'Type', 'Field');
        $this->assertSame([$types['id'], $types['id']], [$types['post_id'], $types['topic_id']]);
        $targets = DB::select(
            "SELECT CONCAT(column_name, ' ', referenced_table_name, '.', referenced_column_name) AS target
            FROM information_schema.key_column_usage
            WHERE table_schema = DATABASE() AND table_name = 'notes' AND referenced_table_name IS NOT NULL ORDER BY 1"
        );
        $this->assertSame(['post_id posts.id', 'topic_id tags.code'], array_column($targets, 'target'));
    }

    /** @dataProvider databases */
    public function testSeedsByFactory(string $database): void
    {
        $this->migrate($database);
        $this->seed(PostSeeder::class);
        $this->assertIds(1000, Post::all()->modelKeys());
    }

    /** @dataProvider databases */
    public function testCreate(string $database): void
    {
        $this->migrate($database);
        $seenByListener = [];
        new Post(); // boots the trait, as registering an observer does
        Post::creating(function (Post $post) use (&$seenByListener) {
            $seenByListener[] = $post->id;
        });
        $post = Post::create(['title' => 'plain']);
        $preset = Post::create(['id' => 7, 'title' => 'preset', 'parent_id' => $post->id]);
        $eventless = Post::withoutEvents(fn () => Post::create(['title' => 'eventless']));
        $tag = Tag::create();

        $this->assertIds(3, [$post->id, $eventless->id, $tag->code]);
        $this->assertSame([$post->id, '7'], $seenByListener);
        $this->assertSame(['7', $post->id], [$preset->fresh()->id, $preset->fresh()->parent_id]);
        $this->assertSame(['plain', 'eventless'], [$post->fresh()->title, $eventless->fresh()->title]);
        $this->assertNotNull($tag->fresh());
        $this->assertFalse($post->getIncrementing());
    }

    /** @dataProvider databases */
    public function testBulkInsert(string $database): void
    {
        $this->migrate($database);
        $rows = [['title' => 'a'], ['title' => 'b']];
        $ids = resolve('snowflake')->ids(count($rows));
        Post::insert(array_map(fn ($row, $id) => ['id' => $id] + $row, $rows, $ids));
        $this->assertSame($ids, Post::orderBy('title')->get()->modelKeys());
    }

    /** @dataProvider databases */
    public function testAttach(string $database): void
    {
        $this->migrate($database);
        $post = Post::create(['title' => 'tagged']);
        [$a, $b, $c, $d] = array_map(fn () => Tag::create()->code, range(1, 4));

        if ($database === 'mysql') { // SQLite numbers such a row itself
            $this->messageOf(QueryException::class, fn () => $post->tags()->attach($a));
        }
        $post->tags()->attach($a, ['id' => snowflake()]);
        $post->tags()->using(PostTag::class)->attach([$b, $c]);
        $post->tags()->using(PostTag::class)->syncWithoutDetaching([$d]);

        $this->assertIds(4, array_map('strval', DB::table('post_tag')->pluck('id')->all()));
        $this->assertCount(4, Post::with('tags')->find($post->id)->tags);
    }

    /** @dataProvider databases */
    public function testRoutesReturnStrings(string $database): void
    {
        $this->migrate($database);
        $bare = $this->getJson('/id')->assertOk()->json('id');
        $id = $this->postJson('/posts')->assertCreated()->json('id');
        $this->assertIds(2, [$bare, $id]);
        $this->assertSame(
            '{"id":"' . $id . '","parent_id":null,"title":"new"}',
            $this->getJson("/posts/$id")->getContent()
        );
    }

    public function testCast(): void
    {
        $post = new Post(['id' => '9223372036854775807', 'parent_id' => null]);
        $this->assertSame(['id' => PHP_INT_MAX, 'parent_id' => null], $post->getAttributes());
        $this->assertSame(['id' => '9223372036854775807', 'parent_id' => null], $post->toArray());
        foreach (['9223372036854775808', '12abc', '1e18', '', 1.5e18, true, [1]] as $value) {
            $message = $this->messageOf(InvalidArgumentException::class, fn () => new Post(['parent_id' => $value]));
            $this->assertStringContainsString('parent_id cannot be', $message);
        }
    }

    public function testNothingIsStoredWithoutAServer(): void
    {
        config(['snowflake.servers' => getenv('FIRNTEST_DEAD')]);
        $this->migrate();
        $this->messageOf(UnavailableException::class, fn () => Post::create(['title' => 'lost']));
        $this->assertSame(0, Post::count());
    }
}
