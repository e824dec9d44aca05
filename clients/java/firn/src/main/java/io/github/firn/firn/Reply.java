package io.github.firn.firn;

import java.util.ArrayList;
import java.util.List;

/** A valid answer to a request for IDs. Its freshForMs is {@link Clock#NEVER} if the server set no end. */
record Reply(String space, List<Run> runs, long freshForMs, KeySettings settings) {
    private static final int MAX_RUNS = 10_000;

    /** Reads a reply that must have minCount to count IDs, all of them higher than above. */
    static Reply read(Json json, int minCount, int count, long above) {
        List<Run> runs = new ArrayList<>();
        long total = 0;
        long last = above;
        for (Json item : json.objects("runs")) {
            Run run = new Run(item.decimal("first"), (int) item.number("count", 1, count), item.decimal("stride"));
            if (run.first() <= last) {
                throw new BadReply("its IDs do not rise");
            }
            if (run.count() - 1 > (Long.MAX_VALUE - run.first()) / run.stride()) {
                throw new BadReply("its IDs reach 2^63");
            }
            runs.add(run);
            total += run.count();
            last = run.last();
        }
        if (total < minCount || total > count || runs.size() > MAX_RUNS) {
            throw new BadReply("it has " + total + " IDs in " + runs.size() + " runs, for a request of " + minCount
                + " to " + count);
        }
        long freshForMs = json.has("fresh_for_ms") ? json.number("fresh_for_ms", 0, Long.MAX_VALUE) : Clock.NEVER;
        return new Reply(json.text("space"), runs, freshForMs, KeySettings.in(json));
    }
}
