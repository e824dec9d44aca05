package io.github.firn.firn;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Takes 1,000 IDs a second of each kind. It is in the client's package to read the client's own counters. */
public final class Steady {
    private static final int SECONDS = 30;
    private static final int PER_SECOND = 1000;

    private final Map<String, IdStream> streams = new LinkedHashMap<>();
    private final Map<String, Long> last = new HashMap<>();

    private Steady(Client client) {
        streams.put("snowflake", client.snowflake());
        streams.put("segment", client.key(System.getProperty("firn.key")));
    }

    public static void main(String[] args) {
        Steady steady = new Steady((Client) Firn.connect(System.getProperty("firn.server")));
        Map<String, IdStream.Counts> warm = steady.run(1);
        steady.run(SECONDS).forEach((kind, end) -> {
            IdStream.Counts start = warm.get(kind);
            System.out.printf(Locale.ROOT, "{\"what\":\"Java %s at 1,000 IDs a second\",\"value\":\"%d of %,d calls"
                + " waited; %,d IDs fetched in %d requests; %d waited in the second before\","
                + "\"target\":\"under 1 in 10,000\"}%n", kind, end.waits() - start.waits(), SECONDS * PER_SECOND,
                end.fetched() - start.fetched(), end.requests() - start.requests(), start.waits());
        });
    }

    private Map<String, IdStream.Counts> run(int seconds) {
        long start = System.nanoTime();
        for (long call = 0; call < seconds * PER_SECOND; call++) {
            long due = start + TimeUnit.SECONDS.toNanos(call) / PER_SECOND;
            while (System.nanoTime() - due < 0) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            streams.forEach(this::takeRising);
        }
        Map<String, IdStream.Counts> counts = new LinkedHashMap<>();
        streams.forEach((kind, stream) -> counts.put(kind, stream.counts()));
        return counts;
    }

    private void takeRising(String kind, Ids ids) {
        long id = ids.next();
        Long previous = last.put(kind, id);
        if (previous != null && id <= previous) {
            throw new IllegalStateException(kind + " ID " + id + " came after " + previous);
        }
    }
}
