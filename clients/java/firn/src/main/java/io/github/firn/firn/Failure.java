package io.github.firn.firn;

import java.time.Duration;
import java.util.function.Function;

/** Why a server gave no answer. One failure can reach many callers, and each gets an exception of its own. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** If servers refuse a client for different reasons, the first in this order names the error. */
    enum Kind {
        UNAUTHORIZED(FirnException.Unauthorized::new),
        MISMATCH(FirnException.Mismatch::new),
        OFF(FirnException.Invalid::new),
        UNAVAILABLE(FirnException.Unavailable::new),
        INVALID(FirnException.Invalid::new),
        UNKNOWN_KEY(FirnException.UnknownKey::new),
        RETIRED(FirnException.UnknownKey::new),
        HALTED(FirnException.Halted::new),
        EXHAUSTED(FirnException.Exhausted::new),
        CLOSED(FirnException.Closed::new);

        private final Function<String, FirnException> exception;

        Kind(Function<String, FirnException> exception) {
            this.exception = exception;
        }

        /** Says whether this server will never serve the client, though another may. */
        boolean isRefusal() {
            return this == UNAUTHORIZED || this == MISMATCH || this == OFF;
        }

        /** Says whether every other server would answer the same. */
        boolean isFinal() {
            return !isRefusal() && this != UNAVAILABLE;
        }
    }

    final Kind kind;
    final long idsLeft;

    Failure(Kind kind, String message) {
        this(kind, message, 0);
    }

    Failure(Kind kind, String message, long idsLeft) {
        super(message, null, false, false);
        this.kind = kind;
        this.idsLeft = idsLeft;
    }

    static Failure closed() {
        return new Failure(Kind.CLOSED, "the Firn client is closed");
    }

    static Failure silence(Duration limit) {
        return new Failure(Kind.UNAVAILABLE, "no answer within " + limit.toMillis() + " ms");
    }

    /** Also marks the thread as interrupted again, for the code that called the client. */
    static Failure interrupted() {
        Thread.currentThread().interrupt();
        return new Failure(Kind.UNAVAILABLE, "interrupted while waiting for a Firn server");
    }

    FirnException toException() {
        return kind.exception.apply(getMessage());
    }
}
