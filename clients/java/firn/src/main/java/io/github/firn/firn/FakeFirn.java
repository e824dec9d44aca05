package io.github.firn.firn;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;

/**
 * A {@link Firn} for tests, which needs no server and gives the same IDs on every run. Threads may share it.
 *
 * <p>The first snowflake ID is from 2025-01-01T00:00:00Z in the default layout, and each is a millisecond after the
 * one before. Every key exists, and counts from 1.
 */
public final class FakeFirn implements Firn {
    private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

    private final FakeSnowflake snowflake = new FakeSnowflake();
    private final Map<String, FakeKey> keys = new ConcurrentHashMap<>();
    private volatile FirnException failure;
    private volatile boolean closed;

    /** Makes a fake that has given out nothing. */
    public FakeFirn() {
    }

    /** Makes {@code start} the key's next ID, and gives the key no format. */
    public FakeFirn withKey(String name, long start) {
        return withKey(name, start, "");
    }

    /** Also gives the key a format. If that has a date, start with one: 20261225000001 has a number of six digits. */
    public FakeFirn withKey(String name, long start, String format) {
        if (start < 1) {
            throw new FirnException.Invalid("a key's start must be at least 1, not " + start);
        }
        LabelFormat labels = LabelFormat.fitting(format, start);
        if (!format.isEmpty()) {
            labels.label(start); // refuses a bad format now
        }
        FakeKey key = fakeKey(name);
        key.format = labels;
        key.restartAt(start);
        return this;
    }

    /** Makes every check, and every call for IDs, throw this exception until {@link #recover}. */
    public void failWith(FirnException exception) {
        failure = exception;
    }

    /** Undoes {@link #failWith}. The calls that failed have used no IDs. */
    public void recover() {
        failure = null;
    }

    @Override
    public Snowflake snowflake() {
        return snowflake;
    }

    @Override
    public Key key(String name) {
        return fakeKey(name);
    }

    /** Returns "fake". */
    @Override
    public String check() {
        requireWorking();
        return "fake";
    }

    @Override
    public String check(Duration timeout) {
        Settings.timeout(timeout);
        return check();
    }

    /** Does nothing, since the fake holds nothing. */
    @Override
    public void dropHeld() {
    }

    @Override
    public void close() {
        closed = true;
    }

    private FakeKey fakeKey(String name) {
        return keys.computeIfAbsent(Settings.keyName(name), FakeKey::new);
    }

    private void requireWorking() {
        FirnException exception = closed ? Failure.closed().toException() : failure;
        if (exception != null) {
            throw exception;
        }
    }

    private class Counter implements Ids {
        private final long stride;
        private long last;

        Counter(long first, long stride) {
            this.stride = stride;
            this.last = first - stride;
        }

        synchronized void restartAt(long first) {
            last = first - stride;
        }

        @Override
        public long next() {
            return next(1)[0];
        }

        @Override
        public synchronized long[] next(int count) {
            Settings.count(count);
            requireWorking();
            if (count > (Long.MAX_VALUE - last) / stride) {
                throw new FirnException.Exhausted("the IDs have reached 2^63");
            }
            long before = last;
            last += count * stride;
            return LongStream.rangeClosed(1, count).map(n -> before + n * stride).toArray();
        }
    }

    private final class FakeSnowflake extends Counter implements Snowflake {
        FakeSnowflake() {
            this(Layout.DEFAULT.bounds(START, START));
        }

        private FakeSnowflake(Bounds firstTick) {
            super(firstTick.lowest(), firstTick.highest() - firstTick.lowest() + 1);
        }

        @Override
        public Parts decode(long id) {
            return Layout.DEFAULT.decode(id);
        }

        @Override
        public Bounds bounds(Instant from, Instant to) {
            return Layout.DEFAULT.bounds(from, to);
        }
    }

    private final class FakeKey extends Counter implements Key {
        private final String name;
        private volatile LabelFormat format = new LabelFormat("", "", 0);

        FakeKey(String name) {
            super(1, 1);
            this.name = name;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public String label(long id) {
            return format.label(id);
        }
    }
}
