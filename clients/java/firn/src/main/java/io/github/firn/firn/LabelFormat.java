package io.github.firn.firn;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a key's IDs into labels. It copies digits, and never reads them as a date. */
record LabelFormat(String text, String period, int digits) {
    private static final Map<String, Integer> DATE_DIGITS = Map.of("year", 4, "month", 6, "day", 8);
    private static final Pattern FIELD = Pattern.compile("\\{\\{|}}|\\{[^{}]*}|[{}]");
    private static final Pattern NUMBER = Pattern.compile("\\{n(?::0?([1-9]|1[0-9]))?}");

    /** Returns the format of a key that has the given ID, and is dated as far as the text shows a date. */
    static LabelFormat fitting(String text, long id) {
        String fields = text.replace("{{", "").toLowerCase(Locale.ROOT);
        if (!fields.contains("{yyyy}")) {
            return new LabelFormat(text, "", 0);
        }
        String period = fields.contains("{dd}") ? "day" : fields.contains("{mm}") ? "month" : "year";
        return new LabelFormat(text, period, Math.max(1, Long.toString(id).length() - DATE_DIGITS.get(period)));
    }

    String label(long id) {
        if (text.isEmpty()) {
            throw new FirnException.Invalid("the key has no format, so its IDs have no labels");
        }
        String decimal = Long.toString(id);
        int dateDigits = DATE_DIGITS.getOrDefault(period, 0);
        boolean fits = id > 0 && (dateDigits == 0 || decimal.length() == dateDigits + digits && digits > 0);
        long number = fits ? Long.parseLong(decimal.substring(dateDigits)) : 0;
        if (number == 0) {
            throw new FirnException.Invalid(id + " is not an ID of this key");
        }
        String date = decimal.substring(0, dateDigits);
        return FIELD.matcher(text).replaceAll(field -> fill(field.group(), date, Long.toString(number)));
    }

    private String fill(String field, String date, String number) {
        String name = field.toLowerCase(Locale.ROOT);
        Matcher padded = NUMBER.matcher(name);
        if (padded.matches()) {
            int width = padded.group(1) == null ? digits : Integer.parseInt(padded.group(1));
            return "0".repeat(Math.max(0, width - number.length())) + number;
        } else if (name.equals("{{") || name.equals("}}")) {
            return name.substring(1);
        } else if (name.equals("{yyyy}") && date.length() >= 4) {
            return date.substring(0, 4);
        } else if (name.equals("{mm}") && date.length() >= 6) {
            return date.substring(4, 6);
        } else if (name.equals("{dd}") && date.length() >= 8) {
            return date.substring(6, 8);
        }
        throw new FirnException.Invalid("format \"" + text + "\" has " + field + ", which this key's IDs cannot fill");
    }
}
