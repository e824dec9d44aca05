package io.github.firn.firn;

/** The base of every error of this client. Its subclasses are nested in it. */
public abstract class FirnException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private FirnException(String message) {
        super(message);
    }

    /** A setting or an argument is wrong, or the servers do not issue this kind of ID. */
    public static class Invalid extends FirnException {
        private static final long serialVersionUID = 1;

        public Invalid(String message) {
            super(message);
        }
    }

    /** The token is missing or wrong, or may not take these IDs. */
    public static final class Unauthorized extends Invalid {
        private static final long serialVersionUID = 1;

        public Unauthorized(String message) {
            super(message);
        }
    }

    /** No server gave an answer in time, or the wait was interrupted. A later call may succeed. */
    public static final class Unavailable extends FirnException {
        private static final long serialVersionUID = 1;

        public Unavailable(String message) {
            super(message);
        }
    }

    /** The key has not been created, or is retired. */
    public static final class UnknownKey extends FirnException {
        private static final long serialVersionUID = 1;

        public UnknownKey(String message) {
            super(message);
        }
    }

    /** The store lost writes, and the key waits for an operator. */
    public static final class Halted extends FirnException {
        private static final long serialVersionUID = 1;

        public Halted(String message) {
            super(message);
        }
    }

    /** The key or the layout does not have that many IDs left. */
    public static final class Exhausted extends FirnException {
        private static final long serialVersionUID = 1;

        public Exhausted(String message) {
            super(message);
        }
    }

    /** The servers belong to another space. */
    public static final class Mismatch extends FirnException {
        private static final long serialVersionUID = 1;

        public Mismatch(String message) {
            super(message);
        }
    }

    /** The client has been closed. */
    public static final class Closed extends FirnException {
        private static final long serialVersionUID = 1;

        public Closed(String message) {
            super(message);
        }
    }
}
