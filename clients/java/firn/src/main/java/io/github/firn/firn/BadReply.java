package io.github.firn.firn;

/** A reply that is not what Firn sends. None of it is used, and the next server is asked. */
final class BadReply extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadReply(String why) {
        super(why);
    }
}
