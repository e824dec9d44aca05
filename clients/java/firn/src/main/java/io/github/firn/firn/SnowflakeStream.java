package io.github.firn.firn;

import java.time.Duration;
import java.time.Instant;

/** Snowflake IDs, which are held for the client's max age. */
final class SnowflakeStream extends IdStream implements Snowflake {
    private static final int FIRST_COUNT = 64;
    private static final int LEAST_COUNT = 16;

    private final long maxAgeNanos;
    private volatile Layout layout;
    private long previousFirst; // only the refill touches it, and there is one at a time

    SnowflakeStream(Servers servers, Clock clock, Duration maxAge) {
        super(servers, clock, new Waiters(false), new Pace(FIRST_COUNT, maxAge.toNanos()));
        this.maxAgeNanos = maxAge.toNanos();
    }

    @Override
    public Parts decode(long id) {
        return layout().decode(id);
    }

    @Override
    public Bounds bounds(Instant from, Instant to) {
        return layout().bounds(from, to);
    }

    private Layout layout() {
        if (layout == null) {
            layout = servers.info("", servers.timeout, info -> {
                if (!info.has("layout")) {
                    throw new Failure(Failure.Kind.OFF, "it issues no snowflake IDs, so it has no layout");
                }
                return Layout.read(info.object("layout"));
            });
        }
        return layout;
    }

    @Override
    long leastCount() {
        return maxAgeNanos == 0 ? 0 : LEAST_COUNT;
    }

    /** The server then sends what it can issue at once, however slow its layout, and the rest is asked for again. */
    @Override
    int minCount(int lack) {
        return 1;
    }

    @Override
    String target(Ask ask) {
        return "/v1/runs/snowflake?count=" + ask.count() + "&min_count=" + ask.minCount();
    }

    @Override
    Reply read(Json json, Ask ask) {
        Reply reply = Reply.read(json, ask.minCount(), ask.count(), 0);
        if (reply.runs().get(0).first() == previousFirst) {
            throw new BadReply("it repeats the reply before it, as a cache would");
        }
        return reply;
    }

    @Override
    Batch accept(Reply reply, Ask ask) {
        previousFirst = reply.runs().get(0).first();
        long sent = ask.sentNanos();
        return new Batch(reply.runs(), ask, sent + maxAgeNanos / 2, sent + maxAgeNanos, Clock.NEVER);
    }

    /** Never behind the keys, whose requests pile up when the store is away although snowflake IDs still flow. */
    @Override
    void start(Runnable task) {
        servers.threads.execute(task);
    }

    @Override
    public String toString() {
        return "Snowflake";
    }
}
