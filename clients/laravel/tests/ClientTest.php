<?php

declare(strict_types=1);

namespace Snowflake\Tests;

use InvalidArgumentException;
use Snowflake\Client;
use Snowflake\UnavailableException;
use Symfony\Component\Process\Process;

/**
 * FIRN_SERVERS names real servers. FIRNTEST_FAKE has a misbehaving one under each
 * of several paths, and nothing listens at FIRNTEST_DEAD.
 */
final class ClientTest extends TestCase
{
    private function client(array $settings): Client
    {
        config(['snowflake' => $settings + config('snowflake')]);
        $this->app->forgetInstance('snowflake');
        return resolve('snowflake');
    }

    private function fake(string $behaviour): string
    {
        return getenv('FIRNTEST_FAKE') . "/$behaviour";
    }

    private function runWorkers(int $processes, int $each, array $env = []): array
    {
        $workers = new Process([PHP_BINARY, 'workers.php', $processes, $each], base_path(), $env, null, 300);
        return explode("\n", trim($workers->mustRun()->getOutput()));
    }

    public function testOneId(): void
    {
        $this->assertIds(3, [snowflake(), resolve('snowflake')->id(), resolve(Client::class)->id()]);
    }

    public function testIdsContinueThoseOfCaneara(): void
    {
        $before = time();
        $seconds = intdiv((int) snowflake() >> 22, 1000) + strtotime('2022-01-01 UTC');
        $this->assertEqualsWithDelta($before, $seconds, 120);
    }

    public function testBatch(): void
    {
        $client = resolve('snowflake');
        $this->assertIds(100_000, $client->ids(100_000));
        $this->assertSame([], $client->ids(0));
        foreach ([-1, 100_001] as $count) {
            $message = $this->messageOf(InvalidArgumentException::class, fn () => $client->ids($count));
            $this->assertStringContainsString('0 to 100000', $message);
        }
    }

    public function testTwoHundredProcessesAtOnce(): void
    {
        $this->assertIds(10_002, $this->runWorkers(200, 50));
    }

    public function testEachProcessKeepsAConnectionOfItsOwn(): void
    {
        // This server answers with the client's port.
        $ports = $this->runWorkers(1, 2, ['FIRN_SERVERS' => $this->fake('port')]);
        [$parent, $child] = $ports;
        $this->assertNotSame($parent, $child);
        $this->assertSame([$parent, $child, $child, $parent], $ports);
    }

    public function testFailsOverAndStays(): void
    {
        $bad = [getenv('FIRNTEST_DEAD'), $this->fake('busy'), $this->fake('html'), $this->fake('empty')];
        $real = config('snowflake.servers');
        for ($i = 0; $i < 20; $i++) { // each client starts at a random server
            $this->assertIds(2, $this->client(['servers' => [...$bad, $real]])->ids(2));
        }

        $client = $this->client(['servers' => [$this->fake('port'), $real]]);
        $this->assertCount(1, array_unique(array_map(fn () => strlen($client->id()), range(1, 20))));
    }

    public function testNamesEachFailure(): void
    {
        $reasons = [
            getenv('FIRNTEST_DEAD') => 'Failed to connect',
            $this->fake('busy') => 'HTTP 503, the store is away',
            $this->fake('redirect') => 'HTTP 307',
            $this->fake('html') => 'the reply is not the IDs',
            $this->fake('empty') => 'the reply is not the IDs',
            $this->fake('float') => 'the reply is not the IDs',
        ];
        $client = $this->client(['servers' => array_keys($reasons)]);
        $message = $this->messageOf(UnavailableException::class, fn () => $client->id());
        $this->assertStringStartsWith('No Firn server', $message);
        foreach ($reasons as $server => $reason) {
            $this->assertStringContainsString("$server: $reason", $message);
        }
    }

    public function testTimeout(): void
    {
        $client = $this->client(['servers' => $this->fake('silent'), 'timeout' => '0.05']);
        $message = $this->messageOf(UnavailableException::class, fn () => $client->id());
        $this->assertStringContainsString('timed out', $message);
    }

    public function testWrongToken(): void
    {
        foreach ([null, 'not-the-token'] as $token) {
            $client = $this->client(['token' => $token]);
            $message = $this->messageOf(UnavailableException::class, fn () => $client->id());
            $this->assertMatchesRegularExpression('/HTTP 40[13]/', $message);
            $this->assertStringNotContainsString('not-the-token', $message);
        }
    }

    public function testSettingsAsPeopleTypeThem(): void
    {
        $address = parse_url(strtok(config('snowflake.servers'), ','));
        $client = $this->client([
            'servers' => " {$address['host']}:{$address['port']}/ ,",
            'token' => config('snowflake.token') . "\r\n",
        ]);
        $this->assertIds(1, [$client->id()]);
    }

    /**
     * @testWith ["servers", " , "]
     *           ["servers", "ftp://127.0.0.1"]
     *           ["servers", "http://user:secret@127.0.0.1"]
     *           ["servers", "http://"]
     *           ["token", "secret\nsecond line"]
     *           ["timeout", 0]
     *           ["timeout", "2s"]
     *           ["timeout", 2000]
     */
    public function testBadSetting(string $key, mixed $value): void
    {
        $message = $this->messageOf(InvalidArgumentException::class, fn () => $this->client([$key => $value]));
        $this->assertStringStartsWith("snowflake.$key", $message);
        $this->assertStringNotContainsString('secret', $message);
    }
}
