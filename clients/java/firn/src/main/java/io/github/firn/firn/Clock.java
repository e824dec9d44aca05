package io.github.firn.firn;

/** The clocks that decide whether IDs are fresh. Tests override them. */
class Clock {
    static final long NEVER = Long.MAX_VALUE;

    private static final long ORIGIN = System.nanoTime();

    /** Returns monotonic time, which is never negative and so compares plainly with {@link #NEVER}. */
    long nanos() {
        return System.nanoTime() - ORIGIN;
    }

    long wallMillis() {
        return System.currentTimeMillis();
    }
}
