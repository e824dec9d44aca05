package io.github.firn.firn;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** What is left of one reply, and when it stops being fresh by each clock. */
final class Batch {
    final Deque<Run> runs;
    final int size;
    final long renewAtNanos;
    final long endNanos;
    final long endWallMillis;

    private final long tickets;

    Batch(List<Run> runs, Ask ask, long renewAtNanos, long endNanos, long endWallMillis) {
        this.runs = new ArrayDeque<>(runs);
        this.size = Run.total(runs);
        this.renewAtNanos = renewAtNanos;
        this.endNanos = endNanos;
        this.endWallMillis = endWallMillis;
        this.tickets = ask.tickets();
    }

    boolean isFresh(Clock clock) {
        return endNanos == Clock.NEVER || isFreshUntil(endNanos, clock);
    }

    /** Says whether the batch is fresh and the time is before nanos, which must not be after the batch's end. */
    boolean isFreshUntil(long nanos, Clock clock) {
        return clock.nanos() < nanos && (endWallMillis == Clock.NEVER || clock.wallMillis() < endWallMillis);
    }

    /** However old it is, a batch serves the callers who were waiting when it was asked for. */
    boolean serves(long ticket, Clock clock) {
        return ticket < tickets || isFresh(clock);
    }
}
