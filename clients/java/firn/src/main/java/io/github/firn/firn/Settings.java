package io.github.firn.firn;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Reads what users type, and refuses what is past a limit. No message repeats text that could be a secret. */
final class Settings {
    static final int MAX_COUNT = 10_000_000;

    private static final int MAX_SERVERS = 64;
    private static final int MAX_TOKEN_LENGTH = 4096;
    private static final int MAX_KEY_BYTES = 255;
    private static final int MAX_PEM_BYTES = 1 << 20;
    private static final int DEFAULT_PORT = 6707;
    private static final Duration LONGEST = Duration.ofHours(1);

    private Settings() {
    }

    /** Removes what editors and shells leave around a value. Null becomes the empty text. */
    static String trim(String text) {
        return text == null ? "" : text.replace("\uFEFF", "").strip();
    }

    /** Splits texts at commas and white space. */
    static List<String> items(String... texts) {
        return Arrays.stream(texts)
            .flatMap(text -> Arrays.stream(trim(text).split("(?U)[,\\s]+")))
            .filter(item -> !item.isEmpty())
            .toList();
    }

    /** Returns each server as a URL with no slash at its end. */
    static List<String> servers(List<String> servers) {
        if (servers.isEmpty()) {
            throw noServers();
        }
        if (servers.size() > MAX_SERVERS) {
            throw new FirnException.Invalid("give at most " + MAX_SERVERS + " servers, not " + servers.size());
        }
        // A password may hold a comma, so look at all the parts before a message quotes one.
        if (servers.stream().anyMatch(server -> server.matches("(?s).*[@?#].*"))) {
            throw new FirnException.Invalid(
                "a server's URL must have no user, password, query or fragment; the token is a setting of its own");
        }
        return servers.stream().map(Settings::url).distinct().toList();
    }

    static FirnException noServers() {
        return new FirnException.Invalid("no servers are set; give at least one, such as http://localhost:6707");
    }

    private static String url(String server) {
        boolean hasScheme = server.contains("://");
        URI uri;
        try {
            uri = new URI(hasScheme ? server : "http://" + server).parseServerAuthority();
        } catch (URISyntaxException e) {
            String hint = server.contains("_") ? "; Java takes no underscore in a host name" : "";
            throw new FirnException.Invalid("server \"" + server + "\" is not a URL: " + e.getReason() + hint);
        }
        String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
        if (!scheme.matches("https?") || uri.getHost() == null || uri.getPort() == 0 || uri.getPort() > 65_535) {
            throw new FirnException.Invalid(
                "server \"" + server + "\" must be http:// or https://, a host, and any port from 1 to 65535");
        }
        int port = uri.getPort() < 0 && !hasScheme ? DEFAULT_PORT : uri.getPort();
        return scheme + "://" + uri.getHost() + (port < 0 ? "" : ":" + port) + uri.getRawPath().replaceAll("/+$", "");
    }

    static String token(String text) {
        String token = trim(text);
        if (token.length() > MAX_TOKEN_LENGTH || !token.matches("[ -~]*")) {
            throw new FirnException.Invalid(
                "a token must be one line of at most " + MAX_TOKEN_LENGTH + " printable ASCII characters");
        }
        return token;
    }

    static Duration timeout(Duration timeout) {
        return between("the timeout", timeout, Duration.ofMillis(1));
    }

    static Duration maxAge(Duration maxAge) {
        return between("the max age", maxAge, Duration.ZERO);
    }

    private static Duration between(String what, Duration value, Duration least) {
        if (value.compareTo(least) < 0 || value.compareTo(LONGEST) > 0) {
            throw new FirnException.Invalid(what + " must be " + least.toMillis() + " ms to 1 hour, not " + value);
        }
        return value;
    }

    static SSLContext trusting(Path pemFile) {
        try (InputStream file = Files.newInputStream(pemFile)) {
            String text = trim(new String(file.readNBytes(MAX_PEM_BYTES), StandardCharsets.UTF_8));
            if (file.read() >= 0) {
                throw new CertificateException("it is over 1 MiB");
            }
            InputStream pem = new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                trusted.setCertificateEntry("trusted-" + trusted.size(), certificate);
            }
            if (trusted.size() == 0) {
                throw new CertificateException("it has none");
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException | GeneralSecurityException e) {
            throw new FirnException.Invalid("cannot read PEM certificates from " + pemFile + ": " + e);
        }
    }

    static String keyName(String name) {
        // An unpaired surrogate would be sent as "?", which is another key's name.
        boolean isText = name.codePoints()
            .noneMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE);
        if (!isText || name.isEmpty() || name.getBytes(StandardCharsets.UTF_8).length > MAX_KEY_BYTES) {
            throw new FirnException.Invalid(
                "a key's name must be 1 to " + MAX_KEY_BYTES + " bytes of UTF-8 without control characters");
        }
        return name;
    }

    static int count(int count) {
        if (count < 0 || count > MAX_COUNT) {
            throw new FirnException.Invalid("a call takes 0 to " + MAX_COUNT + " IDs, not " + count);
        }
        return count;
    }
}
