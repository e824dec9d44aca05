<?php

declare(strict_types=1);

namespace Snowflake;

use InvalidArgumentException;

/**
 * The values of config/snowflake.php, checked.
 *
 * @internal
 */
final class Settings
{
    private const MAX_TIMEOUT_SECONDS = 60;

    /** @var non-empty-list<string> URLs without a final slash */
    public array $servers;

    /** Empty for none. */
    public string $token;

    public int $timeoutMs;

    /**
     * @param array<string, mixed> $config
     * @throws InvalidArgumentException
     */
    public function __construct(array $config)
    {
        $this->servers = self::servers($config['servers'] ?? []);
        $this->token = self::token($config['token'] ?? '');
        $this->timeoutMs = self::timeoutMs($config['timeout'] ?? null);
    }

    /**
     * @return non-empty-list<string>
     */
    private static function servers(mixed $value): array
    {
        $addresses = preg_split('/[\s,]+/', implode(',', (array) $value), -1, PREG_SPLIT_NO_EMPTY);
        if (!$addresses) {
            throw self::invalid('servers', 'is empty: set it to an address such as http://127.0.0.1:6707');
        }
        $urls = [];
        foreach ($addresses as $index => $address) {
            $url = rtrim(str_contains($address, '://') ? $address : "http://$address", '/');
            // The message leaves the address out because it may hold a password.
            if (!preg_match('~^https?://[^@?#]+$~i', $url) || !parse_url($url, PHP_URL_HOST)) {
                $number = $index + 1;
                throw self::invalid('servers', "has a bad address in place $number: write http[s]://HOST:PORT");
            }
            $urls[] = $url;
        }
        return $urls;
    }

    private static function token(mixed $value): string
    {
        if (!is_scalar($value) || preg_match('/[\x00-\x1f\x7f]/', trim((string) $value))) {
            throw self::invalid('token', 'must be one line of text');
        }
        return trim((string) $value);
    }

    private static function timeoutMs(mixed $seconds): int
    {
        if (!is_numeric($seconds) || $seconds <= 0 || $seconds > self::MAX_TIMEOUT_SECONDS) {
            throw self::invalid('timeout', 'must be a number of seconds above 0, up to ' . self::MAX_TIMEOUT_SECONDS);
        }
        return (int) ceil($seconds * 1000);
    }

    private static function invalid(string $key, string $problem): InvalidArgumentException
    {
        return new InvalidArgumentException("snowflake.$key (FIRN_" . strtoupper($key) . ") $problem.");
    }
}
