package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Instant;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FakeFirnTest {
    private final FakeFirn firn = new FakeFirn();

    @Test
    void threadsShareOneCount() {
        assertArrayEquals(LongStream.rangeClosed(1, 10_000).toArray(),
            LongStream.range(0, 10_000).parallel().map(n -> firn.key("k").next()).sorted().toArray());
    }

    @Test
    void aKeptHandleFollowsANewStartAndFormat() {
        Key key = firn.key("order");
        assertThrows(FirnException.Invalid.class, () -> key.label(1));
        firn.withKey("order", 20261225000001L, "ORD-{yyyy}{mm}{dd}-{n}");
        assertEquals("ORD-20261225-000002", key.label(key.next(2)[1]));
        assertThrows(FirnException.Invalid.class, () -> firn.withKey("order", 1, "{yy}{n}"));
    }

    @Test
    void failsOnDemandAndUsesNoIdsMeanwhile() {
        FirnException failure = new FirnException.Unavailable("down");
        firn.failWith(failure);
        assertSame(failure, assertThrows(FirnException.class, firn.snowflake()::next));
        assertSame(failure, assertThrows(FirnException.class, firn::check));
        firn.recover();
        assertEquals(Instant.parse("2025-01-01T00:00:00Z"), firn.snowflake().decode(firn.snowflake().next()).time());
    }

    @Test
    void hasTheRealClientsLimits() {
        Key key = firn.withKey("k", Long.MAX_VALUE).key("k");
        assertThrows(FirnException.Invalid.class, () -> key.next(-1));
        assertThrows(FirnException.Exhausted.class, () -> key.next(2));
        assertEquals(Long.MAX_VALUE, key.next());
        firn.close();
        assertThrows(FirnException.Closed.class, firn.snowflake()::next);
    }
}
