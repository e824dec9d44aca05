package io.github.firn.firn;

import java.util.concurrent.TimeUnit;

/** Decides from the callers' rate how many IDs to ask for, and when. */
final class Pace {
    private static final int MAX_GROWTH = 4;
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long the held IDs should last when a request starts: enough for a pause of the JVM or the server. */
    private static final long LEAST_LEAD_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final int firstCount;
    private final long horizonNanos;

    private Ask lastAsk;
    private Batch newest;
    private long lowWater;
    private long retryAtNanos;

    Pace(int firstCount, long horizonNanos) {
        this.firstCount = firstCount;
        this.horizonNanos = horizonNanos;
    }

    /** Returns what callers will use within the horizon, but never much more than they have just used. */
    long count(long used, long nowNanos, long least) {
        if (lastAsk == null) {
            return firstCount;
        }
        long likely = (long) (rate(used, nowNanos) * horizonNanos);
        return Math.max(least, Math.min(likely, MAX_GROWTH * (used - lastAsk.used())));
    }

    void received(Ask ask, Batch batch, long nowNanos) {
        long leadNanos = Math.min(horizonNanos / 4, Math.max(LEAST_LEAD_NANOS, 4 * (nowNanos - ask.sentNanos())));
        long usedInLead = lastAsk == null ? 0 : (long) (rate(ask.used(), ask.sentNanos()) * leadNanos);
        lowWater = Math.max(batch.size / 2, Math.min(usedInLead, ask.count()));
        retryAtNanos = 0;
        lastAsk = ask;
        newest = batch;
    }

    void failed(long nowNanos) {
        retryAtNanos = nowNanos + RETRY_NANOS;
    }

    /** Starts again as for a new stream, which fetches nothing until a caller waits. */
    void reset() {
        lastAsk = null;
        newest = null;
    }

    /** Returns the time from which a call should fetch ahead, while so many IDs are held. */
    long dueAtNanos(long held, Clock clock) {
        if (newest == null || !newest.isFresh(clock)) {
            return Clock.NEVER;
        }
        return Math.max(retryAtNanos, held <= lowWater ? 0 : newest.renewAtNanos);
    }

    /** Returns how many of the held IDs can be taken before {@link #dueAtNanos} changes. */
    long untilLow(long held) {
        return held <= lowWater ? held : held - lowWater - 1;
    }

    private double rate(long used, long nowNanos) {
        return (double) (used - lastAsk.used()) / Math.max(1, nowNanos - lastAsk.sentNanos());
    }
}
