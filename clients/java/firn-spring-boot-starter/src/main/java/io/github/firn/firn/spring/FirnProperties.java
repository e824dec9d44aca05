package io.github.firn.firn.spring;

import io.github.firn.firn.Firn;
import io.github.firn.firn.FirnException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The firn.* properties.
 *
 * @param servers URLs of Firn's servers, in the order to try them.
 * @param token Token that the servers ask for.
 * @param space Name of the only ID space to accept. By default, that of the first good reply.
 * @param trustedCertificates PEM file of the certificates to trust, in place of the JVM's.
 * @param timeout How long a call may wait, with all its retries.
 * @param maxAge How old a snowflake ID may be. With 0, each call asks a server.
 * @param healthTimeout How long the health indicator waits for a server.
 * @param longsAsStrings Whether Jackson writes every long as a string.
 */
@ConfigurationProperties("firn")
record FirnProperties(
    @DefaultValue List<String> servers,
    String token,
    String space,
    Path trustedCertificates,
    @DefaultValue("15s") Duration timeout,
    @DefaultValue("1s") Duration maxAge,
    @DefaultValue("2s") Duration healthTimeout,
    boolean longsAsStrings) {

    Firn connect() {
        if (servers.isEmpty()) {
            throw new FirnException.Invalid("set firn.servers, as in firn.servers=http://localhost:6707;"
                + " a test can define a FakeFirn bean instead");
        }
        Firn.Builder builder = Firn.builder()
            .servers(servers).token(token).space(space).timeout(timeout).maxAge(maxAge);
        return (trustedCertificates == null ? builder : builder.trustedCertificates(trustedCertificates)).build();
    }

    /** Leaves out the token, and the URLs, which have not been checked for a password yet. */
    @Override
    public String toString() {
        return "FirnProperties";
    }
}
