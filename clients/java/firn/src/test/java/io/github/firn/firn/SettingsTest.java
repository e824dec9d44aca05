package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class SettingsTest {
    private static void refuses(String cause, Executable action) {
        String message = assertThrows(FirnException.Invalid.class, action).getMessage();
        assertTrue(message.contains(cause) && !message.contains("s3cret"), message);
    }

    @Test
    void readsServersAsPeopleTypeThem() {
        assertEquals(
            List.of("http://a:1", "https://b", "http://c:2", "http://d:6707", "http://[::1]:3", "http://e/ids"),
            Settings.servers(Settings.items("\uFEFFhttp://a:1/, HTTPS://b ,c:2,\r\n", "d [::1]:3", "http://e/ids//")));
    }

    @Test
    void namesWhatIsWrongWithAServer() {
        refuses("no servers", () -> Firn.connect(" , "));
        refuses("no servers", () -> Firn.connect((String) null));
        refuses("no servers", () -> Firn.builder().build());
        refuses("password", () -> Firn.connect("http://me:s3cret,x@a"));
        refuses("query", () -> Firn.connect("http://a/?token=s3cret"));
        refuses("http://", () -> Firn.connect("grpc://a:1"));
        refuses("65535", () -> Firn.connect("a:67070"));
        refuses("underscore", () -> Firn.connect("ids_1:6707"));
        refuses("at most 64", () -> Firn.connect("a,".repeat(65)));
    }

    @Test
    void trimsATokenAndNeverQuotesIt() {
        assertEquals("a s3cret", Settings.token("\uFEFFa s3cret\r\n"));
        refuses("one line", () -> Firn.builder().token("s3cret\nmore"));
        refuses("4096", () -> Firn.builder().token("s3cret".repeat(1000)));
    }

    @Test
    void readsAPemFileFromWindows(@TempDir Path folder) throws Exception {
        TrustManagerFactory jvm = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        jvm.init((KeyStore) null);
        byte[] certificate = ((X509TrustManager) jvm.getTrustManagers()[0]).getAcceptedIssuers()[0].getEncoded();
        Path pem = Files.writeString(folder.resolve("ca.pem"), "\uFEFF-----BEGIN CERTIFICATE-----\r\n"
            + Base64.getMimeEncoder().encodeToString(certificate) + "\r\n-----END CERTIFICATE-----\r\n\r\n");
        assertEquals("TLS", Settings.trusting(pem).getProtocol());
    }

    @Test
    void refusesWhatIsPastALimit(@TempDir Path folder) throws IOException {
        refuses("1 hour", () -> Firn.builder().maxAge(Duration.ofMinutes(61)));
        refuses("1 ms", () -> Firn.builder().timeout(Duration.ZERO));
        Path empty = Files.createFile(folder.resolve("empty.pem"));
        refuses("empty.pem", () -> Firn.builder().trustedCertificates(empty));
        refuses("absent.pem", () -> Firn.builder().trustedCertificates(folder.resolve("absent.pem")));
        for (String name : List.of("", "a\nb", "é".repeat(128), "half \uD83D")) {
            refuses("255 bytes", () -> Settings.keyName(name));
        }
    }
}
