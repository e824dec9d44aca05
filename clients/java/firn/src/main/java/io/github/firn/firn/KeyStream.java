package io.github.firn.firn;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A segment key's IDs, which are held for as long as the server says. */
final class KeyStream extends IdStream implements Key {
    private static final int FIRST_COUNT = 1000;
    private static final long HORIZON_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final long MAX_LIFE_MS = TimeUnit.DAYS.toMillis(1000); // keeps sums of nanoseconds in a long

    private final String name;
    private final Consumer<KeyStream> onReply;
    private volatile KeySettings settings;

    // Only the refill touches these, and there is one at a time.
    private long previousLast;
    private String previousSpace;

    KeyStream(Servers servers, Clock clock, String name, Consumer<KeyStream> onReply) {
        super(servers, clock, new Waiters(true), new Pace(FIRST_COUNT, HORIZON_NANOS));
        this.name = name;
        this.onReply = onReply;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public String label(long id) {
        if (settings == null) {
            settings = servers.info("?key=" + Http.encode(name), servers.timeout, KeySettings::in);
            onReply.accept(this);
        }
        return settings.format().label(id);
    }

    @Override
    long leastCount() {
        KeySettings known = settings;
        return known == null ? FIRST_COUNT : known.ordered() ? 0 : Math.min(known.step(), FIRST_COUNT);
    }

    @Override
    int minCount(int lack) {
        return Math.max(1, lack);
    }

    @Override
    String target(Ask ask) {
        String previous = previousSpace == null ? "" : "&previous_end=" + Long.toUnsignedString(previousLast + 1)
            + "&previous_space=" + Http.encode(previousSpace);
        return "/v1/runs/segment?key=" + Http.encode(name) + "&count=" + ask.count() + "&min_count=" + ask.minCount()
            + previous;
    }

    @Override
    Reply read(Json json, Ask ask) {
        Reply reply = Reply.read(json, ask.minCount(), ask.count(), previousLast);
        if (reply.runs().size() != 1 || reply.runs().get(0).stride() != 1) {
            throw new BadReply("its IDs are not one range");
        }
        return reply;
    }

    @Override
    Batch accept(Reply reply, Ask ask) {
        settings = reply.settings();
        previousLast = reply.runs().get(0).last();
        previousSpace = reply.space();
        long freshForMs = reply.settings().ordered() ? 0 : reply.freshForMs();
        if (freshForMs == Clock.NEVER) {
            return new Batch(reply.runs(), ask, Clock.NEVER, Clock.NEVER, Clock.NEVER);
        }
        // Less a thousandth, in case this clock runs slow. The wall clock counts too, as it goes on in a suspend.
        long lifeNanos = TimeUnit.MILLISECONDS.toNanos(Math.min(freshForMs, MAX_LIFE_MS)) / 1000 * 999;
        return new Batch(reply.runs(), ask, Clock.NEVER, ask.sentNanos() + lifeNanos,
            ask.sentWallMillis() + TimeUnit.NANOSECONDS.toMillis(lifeNanos));
    }

    @Override
    void start(Runnable task) {
        servers.threads.executeInTurn(task);
    }

    @Override
    void afterReply() {
        onReply.accept(this);
    }

    @Override
    public String toString() {
        return "Key[" + name + "]";
    }
}
