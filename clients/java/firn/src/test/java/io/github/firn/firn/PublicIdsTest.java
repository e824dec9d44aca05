package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class PublicIdsTest {
    private static final String KEY = "ab".repeat(32);

    private final PublicIds orders = PublicIds.of("ord", KEY);

    @Test
    void threadsReadBackRandomIdsAndRefuseAnyChangedCharacter() {
        IntStream.range(0, 5000).parallel().forEach(seed -> {
            Random random = new Random(seed);
            long id = random.nextLong() >>> random.nextInt(1, 64);
            char[] text = orders.encode(id).toCharArray();
            assertEquals(id, orders.decode(new String(text)));
            text[random.nextInt(text.length)] ^= (char) random.nextInt(1, 256);
            assertThrows(FirnException.Invalid.class, () -> orders.decode(new String(text)));
        });
    }

    @Test
    void takesKeysAsTheyComeFromFilesAndVariables() {
        String typed = "\uFEFF" + "cd".repeat(32) + ", " + KEY.toUpperCase(Locale.ROOT) + "\r\n";
        assertEquals(7, PublicIds.of("ord", typed).decode(orders.encode(7)));
    }

    @Test
    void refusesWhatIsPastALimitWithoutShowingAKey() {
        for (Executable action : List.<Executable>of(() -> orders.encode(-1), () -> orders.decode(null),
            () -> PublicIds.of("ord", (KEY + ",").repeat(17)), () -> PublicIds.of("ord", KEY + "a"),
            () -> PublicIds.of(KEY, KEY), () -> PublicIds.of("ord", List.of(new byte[16])))) {
            assertFalse(assertThrows(FirnException.Invalid.class, action).getMessage().contains("abab"));
        }
        assertEquals("PublicIds[ord_]", orders.toString());
    }
}
