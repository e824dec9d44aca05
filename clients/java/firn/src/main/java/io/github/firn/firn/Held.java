package io.github.firn.firn;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A stream's IDs in memory, oldest first. */
final class Held {
    private final Deque<Batch> batches = new ArrayDeque<>(2);
    private long count;
    private long used;

    long count() {
        return count;
    }

    /** Returns how many IDs have ever been taken. */
    long used() {
        return used;
    }

    Batch oldest() {
        return batches.getFirst();
    }

    void add(Batch batch) {
        batches.add(batch);
        count += batch.size;
    }

    /** Removes the oldest IDs, of which there must be enough. */
    void take(int wanted, Consumer<Run> receiver) {
        count -= wanted;
        used += wanted;
        for (int left = wanted; left > 0;) {
            Deque<Run> runs = oldest().runs;
            Run run = runs.removeFirst();
            int size = Math.min(left, run.count());
            receiver.accept(run.head(size));
            left -= size;
            if (size < run.count()) {
                runs.addFirst(run.after(size));
            } else if (runs.isEmpty()) {
                batches.removeFirst();
            }
        }
    }

    void dropIf(Predicate<Batch> unwanted) {
        for (Iterator<Batch> each = batches.iterator(); each.hasNext();) {
            Batch batch = each.next();
            if (unwanted.test(batch)) {
                batch.runs.forEach(run -> count -= run.count());
                each.remove();
            }
        }
    }
}
