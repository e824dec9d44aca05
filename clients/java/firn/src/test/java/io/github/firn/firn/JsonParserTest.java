package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonParserTest {
    private static final String REPLY = """
        {"space":"k\\u00e9\\n","runs":[{"first":"9223372036854775000","count":40,"stride":"16"}],"fresh_for_ms":10,
         "settings":{"step":10,"period":"day","digits":6,"format":"{n}","ordered":false},"x":[null,-1.5e3,true]}""";

    @Test
    void refusesWhatIsNotJson() {
        for (String text : List.of("", "{", "{}{}", "[1,]", "[,1]", "{,}", "{\"a\":1,}", "{\"a\" 1}", "{a:1}", "01",
            "1.", "+1", "-", "NaN", "tru", "\"\n\"", "\"\\x\"", "\"\\u12g4\"", "\"\\u12", "{\"a\":1,\"a\":1}",
            "\u00a01", "[".repeat(100_000))) {
            assertThrows(BadReply.class, () -> JsonParser.parse(text), text);
        }
    }

    @Test
    void readsBackRandomValues() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            Object value = randomValue(random, 3);
            StringBuilder text = new StringBuilder();
            ScenarioDriver.write(value, text);
            assertEquals(value, JsonParser.parse(text.toString()));
        }
    }

    @Test
    void aDamagedReplyIsRefusedOrStillKeepsEveryRule() {
        Random random = new Random(2);
        String alphabet = "{}[]\",:\\u-+.e0123456789 \0é";
        int accepted = 0;
        for (int i = 0; i < 30_000; i++) {
            StringBuilder text = new StringBuilder(REPLY);
            for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
                int at = random.nextInt(text.length());
                String inserted = "" + alphabet.charAt(random.nextInt(alphabet.length()));
                text.replace(at, at + random.nextInt(3), inserted.repeat(random.nextInt(3)));
            }
            try {
                long[] ids = Run.expand(Reply.read(Json.parse(text.toString()), 10, 100, 5).runs());
                assertTrue(ids.length >= 10 && ids.length <= 100 && ids[0] > 5, text::toString);
                assertTrue(IntStream.range(1, ids.length).allMatch(n -> ids[n] > ids[n - 1]), text::toString);
                accepted++;
            } catch (BadReply refused) {
                assertNotNull(refused.getMessage());
            }
        }
        assertTrue(accepted > 1000 && accepted < 29_000, accepted + " were accepted");
    }

    private static Object randomValue(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 5 : 7)) {
            case 0 -> null;
            case 1 -> random.nextBoolean();
            case 2 -> random.nextLong() >> random.nextInt(64);
            case 3 -> random.nextGaussian() * 1e12;
            case 4 -> randomText(random);
            case 5 -> Stream.generate(() -> randomValue(random, depth - 1)).limit(random.nextInt(4)).toList();
            default -> {
                Map<String, Object> members = new HashMap<>();
                for (int n = random.nextInt(4); n > 0; n--) {
                    members.put(randomText(random), randomValue(random, depth - 1));
                }
                yield members;
            }
        };
    }

    private static String randomText(Random random) {
        int[] units = random.ints(random.nextInt(6), 0, random.nextBoolean() ? 128 : 65_536).toArray();
        return new String(units, 0, units.length);
    }
}
