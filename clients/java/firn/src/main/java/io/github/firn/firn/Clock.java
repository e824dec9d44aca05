package io.github.firn.firn;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The clocks that decide whether IDs are fresh. Tests override them. */
class Clock {
    static final long NEVER = Long.MAX_VALUE;

    private static final long ORIGIN = System.nanoTime();
    private static final ScheduledThreadPoolExecutor TIMER = newTimer();

    /** Returns monotonic time, which is never negative and so compares plainly with {@link #NEVER}. */
    long nanos() {
        return System.nanoTime() - ORIGIN;
    }

    long wallMillis() {
        return System.currentTimeMillis();
    }

    /** Runs a short task later. */
    void after(long nanos, Runnable task) {
        TIMER.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    /** Its thread exists only while there are tasks, and for a second after. */
    private static ScheduledThreadPoolExecutor newTimer() {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, Threads::daemon);
        timer.setKeepAliveTime(1, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }
}
