package io.github.firn.firn;

/** What a client needs to know of a key. */
record KeySettings(long step, boolean ordered, LabelFormat format) {
    private static final long DEFAULT_STEP = 1000;

    /** Reads the settings member of a reply. */
    static KeySettings in(Json reply) {
        Json json = reply.has("settings") ? reply.object("settings") : Json.EMPTY;
        long step = json.has("step") ? json.number("step", 0, Long.MAX_VALUE) : 0; // an ordered key has none
        int digits = json.has("digits") ? (int) json.number("digits", 0, 19) : 0;
        LabelFormat format = new LabelFormat(json.text("format", ""), json.text("period", ""), digits);
        return new KeySettings(step == 0 ? DEFAULT_STEP : step, json.flag("ordered"), format);
    }
}
