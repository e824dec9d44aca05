package io.github.firn.firn;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The oldest held IDs, open for threads to take one at a time with one atomic addition and no lock.
 * Each index is claimed once, and none below the size can be claimed after {@link #shut}.
 */
final class Window {
    private static final VarHandle CLAIMED;

    static {
        try {
            CLAIMED = MethodHandles.lookup().findVarHandle(Window.class, "claimed", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    final long first;
    final long stride;
    final long size;
    final Batch batch;

    /** Until this time a caller has nothing to do but take its ID. */
    final long quietUntilNanos;

    /** A caller whose index has any of these bits does not read the clock. */
    final long skipMask;

    private volatile long claimed;

    Window(Run run, Batch batch, long quietUntilNanos, long skipMask) {
        this.first = run.first();
        this.stride = run.stride();
        this.size = run.count();
        this.batch = batch;
        this.quietUntilNanos = quietUntilNanos;
        this.skipMask = skipMask;
    }

    static Window empty() {
        return new Window(new Run(0, 0, 0), null, 0, 0);
    }

    /** Returns an index, which is the caller's alone if it is below the size. */
    long claim() {
        return (long) CLAIMED.getAndAdd(this, 1L);
    }

    /** Ends the window, and returns how many of its IDs were taken. */
    int shut() {
        return (int) Math.min((long) CLAIMED.getAndSet(this, size), size);
    }
}
