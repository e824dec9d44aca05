package io.github.firn.firn;

import io.github.firn.firn.Failure.Kind;
import io.github.firn.firn.Waiters.Waiter;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * The IDs of one kind: those in memory, the calls that wait for more, and the one request that is in flight.
 *
 * <ol>
 * <li>An ID leaves {@link Held} once: through the window, or under the lock.
 * <li>The window is shut while the lock is held, and while any call waits.
 * <li>While a call waits, a refill is under way. Only calls start one, so an idle stream sends nothing.
 * </ol>
 *
 * <p>No caller does I/O or waits with the lock, so an interrupted or virtual thread holds up nobody else.
 */
abstract class IdStream implements Ids {
    /** After this time the token may have a larger burst, so requests cover all waiting calls again. */
    private static final long SHARE_LIMIT_LASTS_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** The calls that had to wait for a server, the requests sent, and the IDs that came. */
    record Counts(long waits, long requests, long fetched) {
    }

    final Servers servers;
    final Clock clock;

    private final ReentrantLock lock = new ReentrantLock();
    private final Held held = new Held();
    private final Waiters waiters;
    private final Pace pace;
    private final Sprint sprint;

    private volatile Window window = Window.empty();
    private boolean windowIsOpen;
    private Refill refill;
    private long drops;
    private int shareLimit;
    private long shareLimitEndNanos = Long.MIN_VALUE;
    private long waits;
    private long requests;
    private long fetched;

    IdStream(Servers servers, Clock clock, Waiters waiters, Pace pace) {
        this.servers = servers;
        this.clock = clock;
        this.waiters = waiters;
        this.pace = pace;
        this.sprint = new Sprint(clock, this::endSprintAfter);
    }

    /** Returns the fewest IDs worth asking for, or 0 if none may be held. */
    abstract long leastCount();

    /** Returns the min_count of a request, when waiting calls lack so many IDs. */
    abstract int minCount(int lack);

    abstract String target(Ask ask);

    abstract Reply read(Json json, Ask ask);

    /** Notes a reply that has passed every check, and returns its IDs with their life. */
    abstract Batch accept(Reply reply, Ask ask);

    abstract void start(Runnable task);

    /** Runs after each reply, without the lock. */
    void afterReply() {
    }

    @Override
    public final long next() {
        // Claiming before any read makes threads that contend move the cache line once, not twice.
        Window open = window;
        long index = open.claim();
        if (index < open.size
            && (open.quietUntilNanos == Clock.NEVER || (index & open.skipMask) != 0 || isFresh(open))) {
            return open.first + index * open.stride;
        }
        return take(1).get(0).first();
    }

    @Override
    public final long[] next(int count) {
        if (Settings.count(count) == 0 && !servers.threads.isClosed()) {
            return new long[0];
        }
        return Run.expand(take(count));
    }

    /** Also fetches ahead if the time for that has come. */
    private boolean isFresh(Window open) {
        if (open.batch.isFreshUntil(open.quietUntilNanos, clock)) {
            return true;
        }
        if (!open.batch.isFresh(clock)) {
            return false;
        }
        locked(this::refillIfNeeded);
        return true;
    }

    private List<Run> take(int count) {
        Waiter waiter = locked(() -> {
            if (servers.threads.isClosed()) {
                throw Failure.closed().toException();
            }
            Waiter joined = waiters.join(count);
            serve();
            refillIfNeeded();
            waits += joined.done.getCount();
            return joined;
        });
        if (waiter.done.getCount() > 0) {
            await(waiter);
        }
        if (waiter.failure != null) {
            throw waiter.failure.toException();
        }
        return waiter.runs;
    }

    private void await(Waiter waiter) {
        try {
            waiter.done.await(servers.timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        locked(() -> {
            if (waiters.leave(waiter)) {
                waiter.failure = Thread.currentThread().isInterrupted() ? Failure.interrupted() : timeout(waiter);
                serve();
            } else if (waiter.failure == null) {
                refillIfNeeded();
            }
        });
    }

    private Failure timeout(Waiter waiter) {
        Failure failure = (refill == null ? new Failures(servers.urls) : refill.failures).asTimeout(servers.timeout);
        return waiter.lacks == waiter.count ? failure : new Failure(failure.kind,
            "got only " + (waiter.count - waiter.lacks) + " of " + waiter.count + " IDs, and " + failure.getMessage());
    }

    private void serve() {
        waiters.serve(held, clock, refill != null && refill.isStalled);
    }

    private void refillIfNeeded() {
        if (refill != null || waiters.isEmpty() && !isDue()) {
            return;
        }
        Refill started = new Refill();
        try {
            start(started);
            refill = started;
        } catch (Failure closed) {
            waiters.fail(closed, Long.MAX_VALUE, 0);
        }
    }

    private boolean isDue() {
        return clock.nanos() >= pace.dueAtNanos(held.count(), clock);
    }

    /** Forgets the IDs in memory and any reply that is on its way. Waiting calls get a later reply. */
    final void dropHeld() {
        locked(() -> {
            drops++;
            waiters.dropCollected();
            forget();
            if (servers.threads.isClosed()) {
                waiters.fail(Failure.closed(), Long.MAX_VALUE, 0);
            }
        });
    }

    private void forget() {
        held.dropIf(batch -> true);
        pace.reset();
    }

    final long used() {
        return locked(held::used);
    }

    final Counts counts() {
        return locked(() -> new Counts(waits, requests, fetched));
    }

    final boolean isRefilling() {
        return locked(() -> refill != null);
    }

    private void locked(Runnable action) {
        locked(() -> {
            action.run();
            return null;
        });
    }

    private <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            shutWindow();
            T result = action.get();
            openWindow();
            return result;
        } finally {
            lock.unlock();
        }
    }

    private void shutWindow() {
        if (windowIsOpen) {
            windowIsOpen = false;
            int taken = window.shut();
            held.take(taken, run -> { });
            sprint.windowShut(taken);
        }
    }

    /** The window ends where a call has more to do than take an ID: at its run's end, or where a refill is due. */
    private void openWindow() {
        if (held.count() == 0 || !waiters.isEmpty()) {
            return;
        }
        Batch batch = held.oldest();
        Run run = batch.runs.getFirst();
        long quietUntilNanos = batch.endNanos;
        if (refill == null) {
            run = run.head((int) Math.min(run.count(), pace.untilLow(held.count())));
            quietUntilNanos = Math.min(quietUntilNanos, pace.dueAtNanos(held.count(), clock));
        }
        window = new Window(run, batch, quietUntilNanos, sprint.covers(batch) ? Sprint.CALLS_PER_READING - 1 : 0);
        windowIsOpen = true;
    }

    private void endSprintAfter(long nanos) {
        clock.after(nanos, () -> locked(sprint::end));
    }

    /** Asks servers until no call waits. If none waited to begin with, it tries each server once. */
    private final class Refill implements Question<Reply>, Runnable {
        private final Failures failures = new Failures(servers.urls);
        private final long dropsAtStart = drops;
        private boolean isStalled;
        private boolean isShared;
        private Ask ask;

        @Override
        public void run() {
            boolean goesOn;
            try {
                Reply reply = servers.ask(this, servers.timeout, failures);
                goesOn = locked(() -> received(reply));
                afterReply();
            } catch (Failure failure) {
                goesOn = locked(() -> failed(failure));
            } catch (RuntimeException | Error e) {
                // Out of memory, say. A later call must be able to start another refill.
                goesOn = locked(() -> failAll(new Failure(Kind.UNAVAILABLE, "the request failed: " + e)));
            }
            if (goesOn) {
                startAgain();
            }
        }

        /** Gives up its turn between requests, or busy keys would keep every thread from the others. */
        private void startAgain() {
            try {
                start(this);
            } catch (Failure closed) {
                locked(() -> failAll(closed));
            } catch (RuntimeException | Error e) {
                locked(() -> failAll(new Failure(Kind.UNAVAILABLE, "the request failed: " + e)));
            }
        }

        @Override
        public String method() {
            return "POST";
        }

        @Override
        public String target() {
            return locked(() -> {
                servers.threads.requireOpen();
                serve();
                if (waiters.isEmpty() && drops != dropsAtStart) {
                    return null; // or the client would hold IDs again by the time of the snapshot
                }
                long now = clock.nanos();
                int limit = now < shareLimitEndNanos ? shareLimit : Settings.MAX_COUNT;
                Waiters.Cover cover = waiters.cover(held.count(), limit);
                int lack = cover.lack();
                isShared = cover.isShared();
                long ahead = leastCount() == 0 ? 0 : pace.count(held.used(), now, leastCount());
                int count = (int) Math.min(Math.max(lack, ahead), Settings.MAX_COUNT);
                if (count == 0) {
                    return null;
                }
                requests++;
                ask = new Ask(count, minCount(lack), now, clock.wallMillis(), cover.belowTicket(), held.used(), drops);
                return IdStream.this.target(ask);
            });
        }

        @Override
        public Reply read(Json reply) {
            return IdStream.this.read(reply, ask);
        }

        @Override
        public boolean goesOn() {
            return locked(() -> {
                isStalled = true;
                serve();
                return !waiters.isEmpty();
            });
        }

        private boolean received(Reply reply) {
            Batch batch = accept(reply, ask);
            fetched += batch.size;
            failures.clear();
            isStalled = false;
            if (ask.drops() == drops) {
                long now = clock.nanos();
                held.dropIf(older -> now >= older.renewAtNanos);
                held.add(batch);
                pace.received(ask, batch, now);
                serve();
            }
            return endUnlessAwaited();
        }

        /** A call that came after the request was sent is not failed by it: the key may have been created since. */
        private boolean failed(Failure failure) {
            pace.failed(clock.nanos());
            if (servers.threads.isClosed()) {
                return failAll(Failure.closed());
            }
            if (failure.kind == Kind.HALTED || failure.kind == Kind.RETIRED) {
                forget();
            }
            if (failure.kind == Kind.UNAVAILABLE) {
                return endUnlessAwaited();
            }
            boolean isUnauthorized = failure.kind == Kind.UNAUTHORIZED;
            if (isUnauthorized && isShared && ask.minCount() > 1) { // each call alone may be within the token's burst
                shareLimit = ask.minCount() / 2;
                shareLimitEndNanos = clock.nanos() + SHARE_LIMIT_LASTS_NANOS;
            } else {
                waiters.fail(failure, isUnauthorized && ask.minCount() == 1 ? Long.MAX_VALUE : ask.tickets(),
                    held.count() + Math.min(failure.idsLeft, ask.minCount() - 1));
            }
            failures.clear();
            serve();
            return endUnlessAwaited();
        }

        private boolean failAll(Failure failure) {
            waiters.fail(failure, Long.MAX_VALUE, 0);
            return endUnlessAwaited();
        }

        private boolean endUnlessAwaited() {
            if (waiters.isEmpty()) {
                refill = null;
            }
            return !waiters.isEmpty();
        }
    }
}
