package io.github.firn.firn;

import java.time.Instant;
import java.util.Map;

/** IDs that start with their time. The first call of {@link #decode} or {@link #bounds} asks for the layout. */
public interface Snowflake extends Ids {
    /** Splits an ID in the servers' layout. */
    Parts decode(long id);

    /**
     * Returns the lowest ID of the tick of {@code from} and the highest of the tick of {@code to}, for
     * {@code WHERE id BETWEEN ? AND ?}. A span that reaches beyond the layout is cut to it.
     *
     * @throws FirnException.Invalid if the span ends before it starts, or before the layout's epoch
     * @throws FirnException.Exhausted if it starts after the layout's end
     */
    Bounds bounds(Instant from, Instant to);

    /**
     * What an ID is made of.
     *
     * @param time the start of the ID's tick
     * @param worker all the fields other than time and sequence, as one number
     * @param sequence the ID's place in its tick
     * @param fields each field but the time, by its name in the layout
     */
    record Parts(Instant time, long worker, long sequence, Map<String, Long> fields) {
    }

    /**
     * The ends of a span of IDs.
     *
     * @param lowest the first ID in the span
     * @param highest the last ID in the span
     */
    record Bounds(long lowest, long highest) {
    }
}
