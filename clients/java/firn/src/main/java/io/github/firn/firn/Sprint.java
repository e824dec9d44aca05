package io.github.firn.firn;

import java.util.concurrent.TimeUnit;

/**
 * A short time in which most calls for snowflake IDs skip the clock, which costs ten times the rest of a call.
 *
 * <p>A sprint starts only above a million calls a second, and covers only IDs that will be under half their max age
 * when its timer ends it. So an ID can be too old only if the timer is late by the other half, as in a frozen process.
 * Even then one call in {@link #CALLS_PER_READING} reads the clock. The stream's lock guards this class.
 */
final class Sprint {
    static final int CALLS_PER_READING = 64;

    private static final long NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int LEAST_CALLS = 1000;
    private static final long MOST_NANOS_PER_CALL = 1000;

    /** Arranges for {@link #end} to be called, and the window to be opened anew. */
    interface Timer {
        void endAfter(long nanos);
    }

    private final Clock clock;
    private final Timer timer;
    private long openedNanos;
    private boolean isFast;
    private long endNanos = Clock.NEVER;

    Sprint(Clock clock, Timer timer) {
        this.clock = clock;
        this.timer = timer;
    }

    void windowShut(int calls) {
        isFast = calls >= LEAST_CALLS && clock.nanos() - openedNanos <= calls * MOST_NANOS_PER_CALL;
    }

    /** Says whether the window that now opens on this batch may skip the clock. */
    boolean covers(Batch batch) {
        if (batch.renewAtNanos == Clock.NEVER) {
            return false; // a key's batch has no margin before its end
        }
        openedNanos = clock.nanos();
        if (isFast && endNanos == Clock.NEVER && openedNanos + NANOS < batch.renewAtNanos) {
            timer.endAfter(NANOS);
            endNanos = openedNanos + NANOS;
        }
        isFast = false;
        return endNanos < batch.renewAtNanos;
    }

    void end() {
        endNanos = Clock.NEVER;
    }
}
