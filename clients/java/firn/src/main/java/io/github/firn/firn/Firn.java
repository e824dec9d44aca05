package io.github.firn.firn;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLContext;

/**
 * A client of Firn's servers. Make one for the whole program, and share it between threads.
 *
 * <pre>{@code
 * Firn firn = Firn.connect("http://ids-1:6707", "http://ids-2:6707");
 * long id = firn.snowflake().next();
 * }</pre>
 *
 * <p>In tests, use {@link FakeFirn}. Do not implement this package's interfaces, since they may gain methods.
 */
public interface Firn extends AutoCloseable {
    /** Returns a client with the default settings. It sends nothing until it is used. */
    static Firn connect(String... servers) {
        return builder().servers(servers).build();
    }

    /** Starts a client with other settings than the defaults. */
    static Builder builder() {
        return new Builder();
    }

    /** Returns the source of snowflake IDs. */
    Snowflake snowflake();

    /** Returns the source of a segment key's IDs. This is cheap, and does not ask whether the key exists. */
    Key key(String name);

    /** Finds a server that is ready and accepts this client, and returns the name of its space. It uses no ID. */
    String check();

    /** Does what {@link #check()} does, with a timeout of its own. */
    String check(Duration timeout);

    /** Forgets the IDs in memory and on their way. Call it before a snapshot, or each copy would use them. */
    void dropHeld();

    /** Makes all waiting and later calls throw {@link FirnException.Closed}. A program can end without it. */
    @Override
    void close();

    /** The settings of a client. Only the servers are required. */
    final class Builder {
        private List<String> servers = List.of();
        private String token = "";
        private String space = "";
        private SSLContext tls;
        private Duration timeout = Duration.ofSeconds(15);
        private Duration maxAge = Duration.ofSeconds(1);

        private Builder() {
        }

        /** Sets 1 to 64 servers, in the order to try them. Each text is a URL, a host:port or a list of those. */
        public Builder servers(String... servers) {
            this.servers = Settings.servers(Settings.items(servers));
            return this;
        }

        /** Does what {@link #servers(String...)} does. */
        public Builder servers(Collection<String> servers) {
            return servers(servers.toArray(String[]::new));
        }

        /** Sets the token that the servers ask for. Null or an empty text means none. */
        public Builder token(String token) {
            this.token = Settings.token(token);
            return this;
        }

        /** Refuses servers of any other space. Null or an empty text means the space of the first good reply. */
        public Builder space(String space) {
            this.space = Settings.trim(space);
            return this;
        }

        /** Trusts the certificates in a PEM file, in place of the JVM's. */
        public Builder trustedCertificates(Path pemFile) {
            return sslContext(Settings.trusting(pemFile));
        }

        /** Sets the whole of TLS, for a trust store or a client certificate. */
        public Builder sslContext(SSLContext context) {
            this.tls = Objects.requireNonNull(context, "context");
            return this;
        }

        /** Sets how long a call may wait, with all its retries: 1 ms to 1 hour, and 15 s by default. */
        public Builder timeout(Duration timeout) {
            this.timeout = Settings.timeout(timeout);
            return this;
        }

        /** Sets how old a snowflake ID may be: up to 1 hour, and 1 s by default. With zero, each call asks a server. */
        public Builder maxAge(Duration maxAge) {
            this.maxAge = Settings.maxAge(maxAge);
            return this;
        }

        /** Returns the client. It sends nothing until it is used. */
        public Firn build() {
            if (servers.isEmpty()) {
                throw Settings.noServers();
            }
            Servers all = new Servers(servers, space, timeout, Servers.MAX_FIRST_ATTEMPT, new Http(token, tls));
            return new Client(all, maxAge, new Clock());
        }
    }
}
