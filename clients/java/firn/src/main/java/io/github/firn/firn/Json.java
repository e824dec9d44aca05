package io.github.firn.firn;

import java.util.List;
import java.util.Map;

/** A JSON object. Asking for a member that is absent, or of another type, throws {@link BadReply}. */
record Json(Map<?, ?> members) {
    static final Json EMPTY = new Json(Map.of());

    static Json parse(String text) {
        return of(JsonParser.parse(text));
    }

    private static Json of(Object value) {
        if (value instanceof Map<?, ?> members) {
            return new Json(members);
        }
        throw new BadReply("it has another value in place of a JSON object");
    }

    boolean has(String name) {
        return members.containsKey(name);
    }

    String text(String name) {
        return member(name, String.class);
    }

    String text(String name, String ifAbsent) {
        return has(name) ? text(name) : ifAbsent;
    }

    boolean flag(String name) {
        return has(name) && member(name, Boolean.class);
    }

    long number(String name, long least, long most) {
        long number = member(name, Long.class);
        if (number < least || number > most) {
            throw new BadReply("its " + name + " is " + number);
        }
        return number;
    }

    /** Returns a number from 1 to 2^63-1 that is written as a string. */
    long decimal(String name) {
        String text = text(name);
        try {
            long number = Long.parseLong(text);
            if (number > 0 && Long.toString(number).equals(text)) {
                return number;
            }
        } catch (NumberFormatException notALong) {
            // The message below says so without quoting the server's text.
        }
        throw new BadReply("its " + name + " is not a decimal from 1 to 2^63-1");
    }

    Json object(String name) {
        return of(member(name, Map.class));
    }

    List<Json> objects(String name) {
        List<?> items = member(name, List.class);
        return items.stream().map(Json::of).toList();
    }

    private <T> T member(String name, Class<T> type) {
        Object value = members.get(name);
        if (!type.isInstance(value)) {
            throw new BadReply("its " + name + " is missing, or of the wrong type");
        }
        return type.cast(value);
    }
}
