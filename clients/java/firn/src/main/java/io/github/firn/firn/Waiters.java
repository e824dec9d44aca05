package io.github.firn.firn;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/** The calls that wait for a stream's IDs, in the order in which they came. */
final class Waiters {
    static final class Waiter {
        final long ticket;
        final int count;
        final List<Run> runs = new ArrayList<>(1);
        final CountDownLatch done = new CountDownLatch(1);
        int lacks;
        Failure failure;

        private Waiter(long ticket, int count) {
            this.ticket = ticket;
            this.count = count;
            this.lacks = count;
        }
    }

    /** The calls with a ticket below the given one, which lack so many IDs. It is shared if several lack some. */
    record Cover(int lack, long belowTicket, boolean isShared) { }

    private final Set<Waiter> queue = new LinkedHashSet<>();
    private final boolean allOrNothing;
    private long tickets;

    /** With allOrNothing a call takes no ID until all that it wants are held. */
    Waiters(boolean allOrNothing) {
        this.allOrNothing = allOrNothing;
    }

    boolean isEmpty() {
        return queue.isEmpty();
    }

    /** Picks the calls to ask for: the first that lacks IDs, and those behind it that fit in the limit. */
    Cover cover(long held, long limit) {
        long lack = -held;
        boolean isShared = false;
        for (Waiter waiter : queue) {
            if (lack > 0 && lack + waiter.lacks > limit) {
                return new Cover((int) lack, waiter.ticket, isShared);
            }
            isShared = lack > 0;
            lack += waiter.lacks;
        }
        return new Cover((int) Math.max(lack, 0), tickets, isShared);
    }

    Waiter join(int count) {
        Waiter waiter = new Waiter(tickets++, count);
        queue.add(waiter);
        return waiter;
    }

    /** Returns false if the call had already been served or failed. */
    boolean leave(Waiter waiter) {
        return queue.remove(waiter);
    }

    /** Hands out held IDs in order. With mayOvertake, a call that wants more than is held does not block the rest. */
    void serve(Held held, Clock clock, boolean mayOvertake) {
        for (Iterator<Waiter> each = queue.iterator(); each.hasNext() && held.count() > 0;) {
            Waiter waiter = each.next();
            held.dropIf(batch -> !batch.serves(waiter.ticket, clock));
            if (held.count() >= waiter.lacks || !allOrNothing) {
                int size = (int) Math.min(waiter.lacks, held.count());
                held.take(size, waiter.runs::add);
                waiter.lacks -= size;
            }
            if (waiter.lacks == 0) {
                each.remove();
                waiter.done.countDown();
            } else if (!mayOvertake) {
                return;
            }
        }
    }

    /** Fails the calls with a ticket below the given one, except those that so many spare IDs can still serve. */
    void fail(Failure failure, long belowTicket, long spare) {
        long left = spare;
        for (Iterator<Waiter> each = queue.iterator(); each.hasNext();) {
            Waiter waiter = each.next();
            if (waiter.ticket >= belowTicket) {
                return;
            }
            if (waiter.lacks <= left) {
                left -= waiter.lacks;
            } else {
                each.remove();
                waiter.failure = failure;
                waiter.done.countDown();
            }
        }
    }

    /** Takes back what waiting calls have collected so far. */
    void dropCollected() {
        for (Waiter waiter : queue) {
            waiter.runs.clear();
            waiter.lacks = waiter.count;
        }
    }
}
