package io.github.firn.firn;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A strict reader of JSON, which the JDK lacks. Whole numbers that fit become Long, and all others Double. */
final class JsonParser {
    private static final int MAX_DEPTH = 64;
    private static final Pattern NUMBER = Pattern.compile("-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][+-]?[0-9]++)?");

    private final String text;
    private int at;

    private JsonParser(String text) {
        this.text = text;
    }

    /** Returns a Map, List, String, Long, Double, Boolean or null, or throws {@link BadReply}. */
    static Object parse(String text) {
        JsonParser parser = new JsonParser(text);
        Object value = parser.value(0);
        parser.skipSpace();
        parser.require(parser.at == text.length());
        return value;
    }

    private Object value(int depth) {
        require(depth < MAX_DEPTH);
        if (accept("\"")) {
            return restOfString();
        } else if (accept("{")) {
            return restOfObject(depth);
        } else if (accept("[")) {
            return restOfArray(depth);
        } else if (accept("true")) {
            return true;
        } else if (accept("false")) {
            return false;
        }
        return accept("null") ? null : number();
    }

    private Map<String, Object> restOfObject(int depth) {
        Map<String, Object> members = new HashMap<>();
        while (!accept("}")) {
            require((members.isEmpty() || accept(",")) && accept("\""));
            String name = restOfString();
            require(accept(":") && !members.containsKey(name));
            members.put(name, value(depth + 1));
        }
        return members;
    }

    private List<Object> restOfArray(int depth) {
        List<Object> items = new ArrayList<>();
        while (!accept("]")) {
            require(items.isEmpty() || accept(","));
            items.add(value(depth + 1));
        }
        return items;
    }

    private String restOfString() {
        StringBuilder string = new StringBuilder();
        for (char c = nextChar(); c != '"'; c = nextChar()) {
            require(c >= ' ');
            string.append(c == '\\' ? restOfEscape() : c);
        }
        return string.toString();
    }

    private char restOfEscape() {
        char c = nextChar();
        if (c != 'u') {
            int index = "\"\\/bfnrt".indexOf(c);
            require(index >= 0);
            return "\"\\/\b\f\n\r\t".charAt(index);
        }
        for (int i = 0; i < 4; i++) {
            require(HexFormat.isHexDigit(nextChar()));
        }
        return (char) HexFormat.fromHexDigits(text, at - 4, at);
    }

    private Object number() {
        Matcher number = NUMBER.matcher(text).region(at, text.length());
        require(number.lookingAt());
        at = number.end();
        try {
            return Long.valueOf(number.group());
        } catch (NumberFormatException notALong) {
            return Double.valueOf(number.group());
        }
    }

    private char nextChar() {
        require(at < text.length());
        return text.charAt(at++);
    }

    private boolean accept(String token) {
        skipSpace();
        boolean found = text.startsWith(token, at);
        if (found) {
            at += token.length();
        }
        return found;
    }

    private void skipSpace() {
        while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
    }

    private void require(boolean holds) {
        if (!holds) {
            throw new BadReply("it is not JSON, at character " + at);
        }
    }
}
