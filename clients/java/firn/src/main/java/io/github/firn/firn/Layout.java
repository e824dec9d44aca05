package io.github.firn.firn;

import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How a snowflake ID divides into fields. The time is the highest, and {@code fields} are those below it. */
record Layout(long epochMs, long tickMs, int timeBits, List<Field> fields) {
    static final Layout DEFAULT = new Layout(1_577_836_800_000L, 1, 41,
        List.of(new Field("region", 5), new Field("worker", 5), new Field("sequence", 12)));

    record Field(String name, int bits) {
    }

    static Layout read(Json json) {
        List<Field> all = json.objects("fields").stream()
            .map(field -> new Field(field.text("name"), (int) field.number("bits", 1, 63)))
            .toList();
        if (all.size() < 2 || !all.get(0).name().equals("time") || bits(all) > Long.SIZE) {
            throw new BadReply("its layout is not the time and then other fields, in 64 bits");
        }
        return new Layout(json.number("epoch_ms", Long.MIN_VALUE, Long.MAX_VALUE),
            json.number("tick_ms", 1, Long.MAX_VALUE), all.get(0).bits(), all.subList(1, all.size()));
    }

    Snowflake.Parts decode(long id) {
        int shift = bits(fields);
        Instant time = startOf(id >>> shift & mask(timeBits));
        long worker = 0;
        Map<String, Long> values = new LinkedHashMap<>();
        for (Field field : fields) {
            shift -= field.bits();
            long value = id >>> shift & mask(field.bits());
            values.put(field.name(), value);
            if (!field.name().equals("sequence")) {
                worker = worker << field.bits() | value;
            }
        }
        return new Snowflake.Parts(time, worker, values.getOrDefault("sequence", 0L),
            Collections.unmodifiableMap(values));
    }

    Snowflake.Bounds bounds(Instant from, Instant to) {
        int shift = bits(fields);
        long lastTick = mask(Math.min(timeBits, 63 - shift));
        Instant epoch = startOf(0);
        Instant end = startOf(lastTick + 1);
        if (to.isBefore(from)) {
            throw new FirnException.Invalid("the span ends (" + to + ") before it starts (" + from + ")");
        }
        if (to.isBefore(epoch)) {
            throw new FirnException.Invalid(to + " is before the layout's epoch " + epoch);
        }
        if (!from.isBefore(end)) {
            throw new FirnException.Exhausted(from + " is past the layout's end " + end);
        }
        long low = from.isBefore(epoch) ? 0 : tickAt(from);
        long high = to.isBefore(end) ? tickAt(to) : lastTick;
        return new Snowflake.Bounds(low << shift, high << shift | mask(shift));
    }

    private Instant startOf(long tick) {
        return Instant.ofEpochMilli(epochMs + tick * tickMs);
    }

    private long tickAt(Instant time) {
        return (time.toEpochMilli() - epochMs) / tickMs;
    }

    private static int bits(List<Field> fields) {
        return fields.stream().mapToInt(Field::bits).sum();
    }

    private static long mask(int bits) {
        return (1L << bits) - 1;
    }
}
