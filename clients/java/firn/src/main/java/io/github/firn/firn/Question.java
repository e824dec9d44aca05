package io.github.firn.firn;

/** What {@link Servers#ask} puts to one server after another. */
interface Question<T> {
    String method();

    /** Returns the path and query of an attempt that is about to start, or null if no answer is needed any more. */
    String target();

    /** Reads the reply to the latest attempt. It throws {@link BadReply} or {@link Failure} to have another asked. */
    T read(Json reply);

    /** Hears that every server has failed once more, and says whether to go round again. */
    default boolean goesOn() {
        return true;
    }
}
