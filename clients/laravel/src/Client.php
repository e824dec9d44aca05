<?php

declare(strict_types=1);

namespace Snowflake;

use CurlHandle;
use InvalidArgumentException;

/**
 * Takes IDs from Firn servers over HTTP. It is what resolve('snowflake') returns.
 *
 * It keeps no IDs in reserve, so a forked process cannot inherit any.
 */
final class Client
{
    /** The most IDs that a server gives in one reply. */
    private const MAX_BATCH = 100_000;

    /** A reply holds 22 bytes for each ID, or a short error. */
    private const MAX_REPLY_BYTES = 4 << 20;

    /** Holds the open connections. */
    private ?CurlHandle $curl = null;

    /** The process that opened them. */
    private int|false $pid = false;

    /** The index of the server to ask first. */
    private int $current;

    /**
     * @internal The service provider makes the client.
     */
    public function __construct(private Settings $settings)
    {
        $this->current = random_int(0, count($settings->servers) - 1);
    }

    /**
     * Returns a new ID in decimal.
     *
     * @throws UnavailableException
     */
    public function id(): string
    {
        return $this->ids(1)[0];
    }

    /**
     * Returns 0 to 100,000 new IDs in decimal, from one request.
     *
     * @return list<string>
     * @throws InvalidArgumentException
     * @throws UnavailableException
     */
    public function ids(int $count): array
    {
        if ($count < 0 || $count > self::MAX_BATCH) {
            throw new InvalidArgumentException('Ask for 0 to ' . self::MAX_BATCH . " IDs at a time, not $count.");
        }
        if ($count === 0) {
            return [];
        }
        $servers = $this->settings->servers;
        $failures = [];
        while (count($failures) < count($servers)) {
            $server = $servers[$this->current];
            try {
                return $this->fetch($server, $count);
            } catch (UnavailableException $failure) {
                $failures[] = "$server: {$failure->getMessage()}";
                $this->current = ($this->current + 1) % count($servers);
            }
        }
        throw new UnavailableException(
            'No Firn server could be reached for IDs. Check that "firn serve" runs, and FIRN_SERVERS and FIRN_TOKEN. '
            . implode('; ', $failures)
        );
    }

    /**
     * @return list<string>
     * @throws UnavailableException
     */
    private function fetch(string $server, int $count): array
    {
        $curl = $this->connection();
        curl_setopt($curl, CURLOPT_URL, "$server/v1/snowflake?count=$count");
        $body = curl_exec($curl);
        if (!is_string($body)) {
            throw new UnavailableException(curl_error($curl));
        }
        $reply = json_decode($body, true);
        $status = curl_getinfo($curl, CURLINFO_RESPONSE_CODE);
        if ($status !== 200) {
            $detail = $reply['detail'] ?? null;
            throw new UnavailableException("HTTP $status" . (is_string($detail) ? ', ' . substr($detail, 0, 500) : ''));
        }
        $ids = $reply['ids'] ?? null;
        if (!is_array($ids) || count($ids) !== $count || array_filter($ids, [self::class, 'isId']) !== $ids) {
            throw new UnavailableException('the reply is not the IDs that were asked for; is this Firn\'s HTTP port?');
        }
        return array_values($ids);
    }

    private static function isId(mixed $value): bool
    {
        return is_string($value) && (int) $value > 0 && (string) (int) $value === $value;
    }

    private function connection(): CurlHandle
    {
        // After a fork two processes would read each other's replies from one socket.
        if ($this->curl !== null && $this->pid === getmypid()) {
            return $this->curl;
        }
        $token = $this->settings->token;
        $this->pid = getmypid();
        $this->curl = curl_init();
        curl_setopt_array($this->curl, [
            CURLOPT_POSTFIELDS => '', // a POST, which no cache on the way will answer
            CURLOPT_HTTPHEADER => $token === '' ? [] : ["Authorization: Bearer $token"],
            CURLOPT_PROXY => '', // http_proxy is meant for the outside world
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_MAXFILESIZE => self::MAX_REPLY_BYTES,
            CURLOPT_TIMEOUT_MS => $this->settings->timeoutMs,
            CURLOPT_NOSIGNAL => true, // needed for a timeout under a second
        ]);
        return $this->curl;
    }
}
