package io.github.firn.firn;

import java.io.IOException;
import java.time.Duration;

/** Carries one request to one server. */
interface Transport {
    /** Returns the whole response. It may run past the limit, so the caller interrupts it then. */
    Response send(String method, String url, Duration limit) throws IOException, InterruptedException;

    /** Hides the token in text that came from a server, which may have echoed it. */
    default String withoutSecrets(String text) {
        return text;
    }

    default void close() {
    }

    /** The space is that of the Firn-Space header, or empty. */
    record Response(int status, String space, String body) {
    }
}
