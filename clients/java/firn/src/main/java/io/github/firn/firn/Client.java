package io.github.firn.firn;

import java.time.Duration;

/** The client that talks to real servers. */
final class Client implements Firn {
    private final Servers servers;
    private final SnowflakeStream snowflake;
    private final Keys keys;

    Client(Servers servers, Duration maxAge, Clock clock) {
        this.servers = servers;
        this.snowflake = new SnowflakeStream(servers, clock, maxAge);
        this.keys = new Keys(servers, clock);
    }

    @Override
    public SnowflakeStream snowflake() {
        return snowflake;
    }

    @Override
    public KeyStream key(String name) {
        return keys.get(name);
    }

    @Override
    public String check() {
        return check(servers.timeout);
    }

    @Override
    public String check(Duration timeout) {
        return servers.info("", Settings.timeout(timeout), info -> {
            if (!info.flag("ready")) {
                throw new Failure(Failure.Kind.UNAVAILABLE, "it is not ready");
            }
            return info.text("space");
        });
    }

    @Override
    public void dropHeld() {
        snowflake.dropHeld();
        keys.dropHeld();
    }

    @Override
    public void close() {
        servers.close();
        dropHeld();
    }

    @Override
    public String toString() {
        return "Firn" + servers.urls;
    }
}
