package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks all of clients/vectors.json, which every language's client passes. */
class VectorsTest {
    private final Json vectors;

    VectorsTest() throws IOException {
        vectors = Json.parse(Files.readString(Path.of("../../vectors.json")));
    }

    private static List<Json> cases(Json json, String name) {
        assertFalse(json.objects(name).isEmpty());
        return json.objects(name);
    }

    private static String[] texts(Json json, String name) {
        return ((List<?>) json.members().get(name)).toArray(String[]::new);
    }

    private static long id(Json json, String name) {
        return Long.parseLong(json.text(name));
    }

    private static long number(Json json, String name) {
        return json.number(name, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private static PublicIds publicIds(Json json) {
        return PublicIds.of(json.text("prefix"), texts(json, "keys"));
    }

    @Test
    void publicIdsEncodeAndDecode() {
        Json all = vectors.object("public_ids");
        for (Json c : cases(all, "encode")) {
            assertEquals(c.text("text"), publicIds(c).encode(id(c, "id")));
            List<byte[]> keys = Stream.of(texts(c, "keys")).map(HexFormat.of()::parseHex).toList();
            assertEquals(id(c, "id"), PublicIds.of(c.text("prefix"), keys).decode(c.text("text")));
        }
        for (Json c : cases(all, "decode_only")) {
            assertEquals(id(c, "id"), publicIds(c).decode(c.text("text")));
        }
        for (Json c : cases(all, "refused")) {
            PublicIds ids = publicIds(c);
            assertThrows(FirnException.Invalid.class, () -> ids.decode(c.text("text")), c.text("why"));
        }
        for (String prefix : texts(all, "bad_prefixes")) {
            assertThrows(FirnException.Invalid.class, () -> PublicIds.of(prefix, "0".repeat(64)), prefix);
        }
        for (String key : texts(all, "bad_keys")) {
            assertThrows(FirnException.Invalid.class, () -> PublicIds.of("ord", key), key);
        }
    }

    @Test
    void labels() {
        for (Json c : cases(vectors, "labels")) {
            LabelFormat format = KeySettings.in(c).format();
            if (c.has("error")) {
                assertThrows(FirnException.Invalid.class, () -> format.label(id(c, "id")), c.toString());
            } else {
                assertEquals(c.text("label"), format.label(id(c, "id")));
                assertEquals(c.text("label"),
                    new FakeFirn().withKey("k", id(c, "id"), format.text()).key("k").label(id(c, "id")));
            }
        }
    }

    @Test
    void layouts() {
        for (Json each : cases(vectors, "layouts")) {
            Layout layout = Layout.read(each.object("layout"));
            assertEquals(each.text("name").equals("default"), layout.equals(Layout.DEFAULT));
            for (Json c : cases(each, "decode")) {
                Snowflake.Parts parts = layout.decode(id(c, "id"));
                assertEquals(List.of(number(c, "unix_ms"), number(c, "worker"), number(c, "sequence")),
                    List.of(parts.time().toEpochMilli(), parts.worker(), parts.sequence()));
                assertEquals(c.object("fields").members(), parts.fields());
            }
            for (Json c : cases(each, "bounds")) {
                Instant from = Instant.ofEpochMilli(number(c, "from_ms"));
                Instant to = Instant.ofEpochMilli(number(c, "to_ms"));
                if (c.has("error")) {
                    Class<?> thrown = assertThrows(FirnException.class, () -> layout.bounds(from, to)).getClass();
                    assertEquals(c.text("error"), thrown.getSimpleName().toLowerCase(Locale.ROOT));
                } else {
                    assertEquals(new Snowflake.Bounds(id(c, "lowest"), id(c, "highest")), layout.bounds(from, to));
                }
            }
            assertEquals(0, layout.bounds(Instant.MIN, Instant.MAX).lowest());
        }
    }

    @Test
    void fake() {
        Firn firn = new FakeFirn();
        for (String id : texts(vectors.object("fake"), "snowflake")) {
            assertEquals(Long.parseLong(id), firn.snowflake().next());
        }
        for (String id : texts(vectors.object("fake"), "key")) {
            assertEquals(Long.parseLong(id), firn.key("any").next());
        }
    }
}
