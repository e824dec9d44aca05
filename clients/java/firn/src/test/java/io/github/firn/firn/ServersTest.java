package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.firn.firn.Rig.Call;
import io.github.firn.firn.Rig.Request;
import io.github.firn.firn.Transport.Response;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ServersTest {
    private final Rig rig = new Rig();
    private final Client client = rig.connect(Duration.ZERO, Rig.PATIENCE, "a", "b", "c");

    @AfterEach
    void close() {
        rig.closeClients();
    }

    private List<String> asked() {
        return rig.requests.stream().map(Request::server).toList();
    }

    @Test
    void triesServersInOrderAndStaysWithTheOneThatAnswered() {
        rig.script = request -> switch (request.server()) {
            case "a" -> Rig.problem(401, "wrong_token", "");
            case "b" -> new Response(307, "", "");
            default -> rig.give(request.count(), "");
        };
        client.snowflake().next();
        client.key("k").next();
        assertEquals(List.of("a", "b", "c", "c"), asked());
    }

    @Test
    void failsAtOnceIfEveryServerRefuses() {
        rig.script = request -> Rig.problem(404, "off", "");
        assertThrowsExactly(FirnException.Invalid.class, client.snowflake()::next);
        rig.script = request -> request.server().equals("b")
            ? new Response(401, "", "<html>") : Rig.problem(404, "off", "");
        assertThrows(FirnException.Unauthorized.class, client.snowflake()::next);
        assertEquals(List.of("a", "b", "c", "a", "b", "c"), asked());
    }

    @Test
    void anErrorFromAnotherSpaceIsNotFinal() {
        client.check();
        Response foreign = new Response(404, "theirs", Rig.problem(404, "unknown_key", "").body());
        rig.script = request -> request.server().equals("a") ? foreign : rig.give(request.count(), "");
        assertEquals(1, client.key("k").next());
        rig.script = request -> foreign;
        assertThrows(FirnException.Mismatch.class, client.key("other")::next);
    }

    @Test
    void aBadReplyDoesNotChooseTheSpace() {
        rig.script = request -> request.server().equals("a")
            ? Rig.ok("{'space':'theirs','runs':[]}") : rig.give(request.count(), "");
        assertEquals(1, client.snowflake().next());
    }

    @Test
    void aTimeoutNamesEachServersLastFailure() {
        Client hasty = rig.connect(Duration.ZERO, Duration.ofMillis(100), "old", "busy");
        rig.script = request -> request.server().equals("old")
            ? Rig.problem(404, "no_route", "") : Rig.problem(503, "unavailable", "");
        Rig.await(() -> assertThrows(FirnException.Unavailable.class, hasty.snowflake()::next).getMessage()
            .matches(".*old.invalid: .*older server.*busy.invalid: .*about unavailable"));
    }

    @Test
    void asksAnotherServerForTheLayoutOrIfOneIsNotReady() {
        rig.script = request -> switch (request.server()) {
            case "a" -> Rig.ok("{'space':'ours','ready':false}");
            case "b" -> Rig.ok("{'space':'ours','ready':true}");
            default -> Rig.ok("{'space':'ours','layout':{'epoch_ms':0,'tick_ms':1,"
                + "'fields':[{'name':'time','bits':48},{'name':'sequence','bits':16}]}}");
        };
        assertEquals("ours", client.check());
        assertEquals(7, client.snowflake().decode(7).sequence());
        assertEquals(8, client.snowflake().decode(8).sequence());
        assertEquals(List.of("a", "b", "b", "c"), asked());
    }

    @Test
    void hidesATokenThatAServerEchoes() throws IOException {
        try (ServerSocket echo = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
            Firn firn = Firn.builder().servers("127.0.0.1:" + echo.getLocalPort()).token("s3cret")
                .timeout(Rig.PATIENCE).build()) {
            Call.start(() -> {
                while (true) {
                    echoToken(echo);
                }
            });
            assertTrue(assertThrows(FirnException.Unauthorized.class, firn::check).getMessage().endsWith("Bearer ***"));
            assertFalse(firn.toString().contains("s3cret"));
        }
    }

    private static void echoToken(ServerSocket server) throws IOException {
        try (Socket socket = server.accept()) {
            String header = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
                .lines().takeWhile(line -> !line.isEmpty()).filter(line -> line.startsWith("Authorization"))
                .collect(Collectors.joining());
            String body = "{\"detail\":\"" + header + "\"}";
            socket.getOutputStream().write(("HTTP/1.1 401 No\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)
                .getBytes(StandardCharsets.UTF_8));
        }
    }
}
