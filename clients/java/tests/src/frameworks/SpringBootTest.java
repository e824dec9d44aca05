package frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.firn.firn.FakeFirn;
import io.github.firn.firn.Firn;
import io.github.firn.firn.FirnException;
import io.github.firn.firn.spring.FirnAutoConfiguration;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.MapPropertySource;
import shop.Shop;

class SpringBootTest {
    private static final String ORDERS =
        "[{\"customer\":\"9007199254740993\",\"cents\":5},{\"customer\":9007199254740995,\"cents\":6}]";

    private final HttpClient http = HttpClient.newHttpClient();

    private String call(ConfigurableApplicationContext app, String path, String posted) throws Exception {
        URI uri = URI.create("http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + path);
        HttpRequest.Builder request = HttpRequest.newBuilder(uri).header("Content-Type", "application/json");
        if (posted != null) {
            request.POST(HttpRequest.BodyPublishers.ofString(posted));
        }
        HttpResponse<String> response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }

    private static void assertContains(String text, String... parts) {
        Stream.of(parts).forEach(part -> assertTrue(text.contains(part), () -> part + " is not in " + text));
    }

    @Test
    void anApplicationStoresOrdersAndReportsItsHealth() throws Exception {
        Firn firn;
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(Shop.class).run(
            Services.springArguments("firn.health-timeout=2m", "management.endpoint.health.show-details=always"))) {
            firn = app.getBean(Firn.class);
            String reply = call(app, "/orders", ORDERS);
            List<Long> stored = Services.storedIds("orders");
            assertContains(reply, "\"id\":\"" + stored.get(0) + "\"", "\"id\":\"" + stored.get(1) + "\"",
                "\"customer\":\"9007199254740993\"", "\"customer\":\"9007199254740995\"", "\"cents\":5");
            assertEquals(Services.WORKER, firn.snowflake().decode(stored.get(0)).worker());
            assertContains(call(app, "/actuator/health/firn", null), "200 ", "\"UP\"", firn.check());
        }
        assertThrows(FirnException.Closed.class, firn.snowflake()::next);
    }

    @Test
    void aFakeTakesTheClientsPlaceEverywhere() throws Exception {
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(Shop.class, FakeFirn.class).run(
            Services.springArguments("firn.longs-as-strings=true", "management.endpoint.health.show-details=always"))) {
            assertContains(call(app, "/orders", ORDERS), "\"id\":\"662082630451200000\"", "\"cents\":\"5\"");
            app.getBean(FakeFirn.class).failWith(new FirnException.Unavailable("all are away"));
            assertContains(call(app, "/actuator/health", null), "503 ", "\"DOWN\"", "all are away");
        }
    }

    @EnableAutoConfiguration
    static class Bare {
        public static void main(String[] args) {
            Firn firn = SpringApplication.run(Bare.class, args).getBean(Firn.class);
            System.out.println("worker " + firn.snowflake().decode(firn.snowflake().next()).worker());
        }
    }

    @Test
    void anApplicationNeedsNoneOfTheOptionalFrameworks() throws Exception {
        String needed = "classes|test-classes|firn.*|commons-logging.*"
            + "|spring-(aop|beans|boot|boot-autoconfigure|context|core|expression|jcl)-\\d.*";
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> Path.of(entry).getFileName().toString().matches(needed))
            .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().orElseThrow(),
            "-XX:TieredStopAtLevel=1", "-cp", classPath, Bare.class.getName()));
        command.addAll(List.of(Services.springArguments("firn.longs-as-strings=true")));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        assertContains(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8), "worker 777");
        assertEquals(0, process.waitFor());
    }

    private static AnnotationConfigApplicationContext starterWith(Map<String, Object> properties) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", properties));
        context.register(FirnAutoConfiguration.class);
        context.refresh();
        return context;
    }

    private static Throwable checkWith(String property, String value) {
        Map<String, Object> properties = new HashMap<>(
            Map.of("firn.servers[0]", Services.SERVERS, "firn.token", Services.TOKEN, "firn.timeout", "2m"));
        properties.put(property, value);
        return NestedExceptionUtils.getMostSpecificCause(assertThrows(RuntimeException.class, () -> {
            try (ConfigurableApplicationContext context = starterWith(properties)) {
                context.getBean(Firn.class).check();
            }
        }));
    }

    @Test
    void eachPropertyReachesTheClient() {
        assertInstanceOf(FirnException.Unauthorized.class, checkWith("firn.token", "wrong"));
        assertInstanceOf(FirnException.Mismatch.class, checkWith("firn.space", "another"));
        assertContains(checkWith("firn.max-age", "2h").getMessage(), "max age");
        assertContains(checkWith("firn.timeout", "0").getMessage(), "timeout");
        assertContains(checkWith("firn.trusted-certificates", "/absent/ca.pem").getMessage(), "/absent/ca.pem");
        assertContains(assertThrows(RuntimeException.class, () -> starterWith(Map.of())).getMessage(), "firn.servers");
    }

    @Test
    void theHealthIndicatorCanBeTurnedOff() {
        for (String name : List.of("firn", "defaults")) {
            try (ConfigurableApplicationContext context = starterWith(
                Map.of("firn.servers", Services.SERVERS, "management.health." + name + ".enabled", "false"))) {
                assertFalse(context.containsBean("firnHealthIndicator"));
            }
        }
    }
}
