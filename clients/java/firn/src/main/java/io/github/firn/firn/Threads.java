package io.github.firn.firn;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** A client's daemon threads. They start when there is a request to send, and end after a minute without one. */
final class Threads {
    static final int MAX_IN_TURN = 64;

    private final ExecutorService pool = Executors.newCachedThreadPool(Threads::daemon);
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Queue<Runnable> queued = new ArrayDeque<>();
    private int takingTurns;

    /** The thread inherits no thread-local values from the caller that happened to start it. */
    static Thread daemon(Runnable task) {
        Thread thread = new Thread(null, task, "firn-client", 0, false);
        thread.setDaemon(true);
        return thread;
    }

    <T> Future<T> submit(Callable<T> task) {
        try {
            return pool.submit(task);
        } catch (RejectedExecutionException e) {
            throw Failure.closed();
        }
    }

    void execute(Runnable task) {
        submit(Executors.callable(task));
    }

    /** Runs a task once fewer than {@link #MAX_IN_TURN} of its like are running. */
    synchronized void executeInTurn(Runnable task) {
        if (takingTurns < MAX_IN_TURN) {
            execute(this::runQueued);
            takingTurns++;
        }
        queued.add(task);
    }

    private void runQueued() {
        for (Runnable task = nextQueued(); task != null; task = nextQueued()) {
            task.run();
        }
    }

    private synchronized Runnable nextQueued() {
        if (queued.isEmpty()) {
            takingTurns--;
        }
        return queued.poll();
    }

    /** Sleeps, unless the client is closed or the thread interrupted. */
    void pause(long nanos) {
        try {
            closed.await(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            throw Failure.interrupted();
        }
        requireOpen();
    }

    boolean isClosed() {
        return closed.getCount() == 0;
    }

    void requireOpen() {
        if (isClosed()) {
            throw Failure.closed();
        }
    }

    void close() {
        closed.countDown();
        pool.shutdownNow();
    }
}
