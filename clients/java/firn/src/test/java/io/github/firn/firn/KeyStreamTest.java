package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.firn.firn.Rig.Call;
import io.github.firn.firn.Transport.Response;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class KeyStreamTest {
    private final Rig rig = new Rig();
    private final Client client = rig.connect();
    private final KeyStream key = client.key("eu/订单 a?b#c%&");

    @AfterEach
    void close() {
        rig.closeClients();
    }

    @Test
    void sendsItsNameAndWhereItsLastRangeEnded() {
        key.next(500);
        rig.awaitRequests(2);
        assertEquals(Map.of("key", key.name(), "count", "1000", "min_count", "500"), rig.requests.get(0).query());
        assertEquals(Map.of("key", key.name(), "count", "2000", "min_count", "1", "previous_end", "1001",
            "previous_space", "ours"), rig.requests.get(1).query());
    }

    @Test
    void anOrderedKeyHoldsNothingAndItsWaitersShareARequest() throws Exception {
        rig.script = request -> rig.give(request.minCount(), ",'fresh_for_ms':0,'settings':{'ordered':true}");
        Rig.settledNext(key);
        rig.holdReplies();
        Call<long[]> first = Rig.waiting(key, 1);
        rig.awaitRequests(2);
        Call<long[]> second = Rig.waiting(key, 2);
        Call<long[]> third = Rig.waiting(key, 3);
        rig.releaseReplies();
        assertTrue(first.get()[0] < second.get()[0] && second.get()[1] < third.get()[0]);
        assertEquals(1, rig.requests.get(1).count());
        assertEquals(List.of(5, 5), List.of(rig.last().count(), rig.last().minCount()));
    }

    @Test
    void aDatedKeyEndsAThousandthEarlyByEitherClock() {
        rig.script = request -> rig.give(1000, ",'fresh_for_ms':10000");
        Rig.settledNext(key);
        rig.pass(9989);
        long held = Rig.settledNext(key);
        assertEquals(1, key.counts().waits());
        rig.nanos.addAndGet(1_000_000);
        long renewed = Rig.settledNext(key);
        assertTrue(renewed > held + 900);
        rig.wallMillis.addAndGet(9990); // a suspend
        assertTrue(key.next() > renewed + 900);
    }

    @Test
    void afterAFailedPrefetchCallsGoOnAndRetryEvery100Ms() {
        long last = key.next(499)[498];
        rig.script = request -> Rig.problem(503, "unavailable", "");
        long before = key.counts().requests();
        for (int millis = 0; millis < 350; millis++) {
            assertEquals(++last, Rig.settledNext(key));
            rig.pass(1);
        }
        assertEquals(4, key.counts().requests() - before);
    }

    @Test
    void aLargeCallThatFailsUsesNoneAndBlocksNobody() {
        long first = Rig.settledNext(key);
        rig.script = request -> Rig.problem(503, "unavailable", "");
        Call<long[]> large = Rig.waiting(key, 5000);
        assertEquals(first + 1, key.next());
        large.thread().interrupt();
        assertInstanceOf(FirnException.Unavailable.class, large.error());
        assertEquals(first + 2, key.next());
    }

    @Test
    void waitersWhoFitInWhatIsLeftAreServed() throws Exception {
        rig.script = request -> Rig.problem(503, "unavailable", "");
        List<Call<long[]>> calls = List.of(Rig.waiting(key, 2), Rig.waiting(key, 5), Rig.waiting(key, 1));
        rig.script = request -> request.minCount() > 4 - rig.nextId.get()
            ? Rig.problem(503, "exhausted", ",'ids_left':" + (4 - rig.nextId.get())) : rig.give(request.minCount(), "");
        assertArrayEquals(new long[] {1, 2}, calls.get(0).get());
        assertInstanceOf(FirnException.Exhausted.class, calls.get(1).error());
        assertArrayEquals(new long[] {3}, calls.get(2).get());
    }

    @Test
    void callsThatAreEachWithinTheBurstSucceedTogether() throws Exception {
        rig.script = request -> Rig.problem(503, "unavailable", "");
        List<Call<long[]>> calls =
            List.of(Rig.waiting(key, 3), Rig.waiting(key, 5), Rig.waiting(key, 3), Rig.waiting(key, 1));
        rig.script = request -> request.minCount() > 4
            ? Rig.problem(403, "forbidden", "") : rig.give(request.minCount(), "");
        assertArrayEquals(new long[] {1, 2, 3}, calls.get(0).get());
        assertInstanceOf(FirnException.Unauthorized.class, calls.get(1).error());
        assertArrayEquals(new long[] {4, 5, 6}, calls.get(2).get());
        assertArrayEquals(new long[] {7}, calls.get(3).get());
    }

    @Test
    void keysThatAlwaysHaveWaitersLetAnotherHaveItsTurn() throws Exception {
        rig.holdReplies();
        rig.script = request -> Rig.problem(404, "unknown_key", "");
        for (int busy = 0; busy < Threads.MAX_IN_TURN; busy++) {
            Rig.waiting(client.key("busy " + busy), 1);
        }
        rig.awaitRequests(Threads.MAX_IN_TURN);
        // These came after their keys' requests, and the servers will never answer them.
        for (int busy = 0; busy < Threads.MAX_IN_TURN; busy++) {
            Rig.waiting(client.key("busy " + busy), 1);
        }
        Call<long[]> other = Rig.waiting(key, 1);
        rig.script = request -> request.query().get("key").startsWith("busy")
            ? Rig.problem(503, "unavailable", "") : rig.give(request.minCount(), "");
        rig.releaseReplies();
        Rig.await(other.task()::isDone);
        assertArrayEquals(new long[] {1}, other.get());
    }

    @Test
    void aServerThatContradictsItselfCannotKeepACallAsking() {
        rig.script = request -> Rig.problem(503, "exhausted", ",'ids_left':100");
        assertThrows(FirnException.Exhausted.class, () -> key.next(2));
    }

    @Test
    void haltedAndRetiredDropWhatIsHeldButUnknownDoesNot() {
        assertTrue(keepsIdsAfter(Rig.problem(404, "unknown_key", ""), FirnException.UnknownKey.class));
        assertFalse(keepsIdsAfter(Rig.problem(404, "unknown_key", ",'retired':true"), FirnException.UnknownKey.class));
        assertFalse(keepsIdsAfter(Rig.problem(503, "halted", ""), FirnException.Halted.class));
    }

    private boolean keepsIdsAfter(Response refusal, Class<? extends FirnException> error) {
        KeyStream other = client.key("after " + refusal.body());
        rig.script = request -> rig.give(request.count(), "");
        long first = Rig.settledNext(other);
        rig.script = request -> refusal;
        assertThrows(error, () -> other.next(5000));
        rig.script = request -> rig.give(request.count(), "");
        return Rig.settledNext(other) == first + 1;
    }

    @Test
    void aRefusalDoesNotReachACallThatCameAfterItsRequest() throws Exception {
        rig.script = request -> Rig.problem(404, "unknown_key", "");
        rig.holdReplies();
        Call<long[]> early = Rig.waiting(key, 1);
        rig.awaitRequests(1);
        Call<long[]> late = Rig.waiting(key, 1);
        rig.script = request -> rig.give(request.count(), "");
        rig.releaseReplies();
        assertEquals(1, late.get().length);
        assertInstanceOf(FirnException.UnknownKey.class, early.error());
    }

    @Test
    void theLongestIdleKeysAreDroppedAndTheirHandlesGoOn() {
        KeyStream busy = client.key("busy");
        long lastBusy = Rig.settledNext(busy);
        long idle = Rig.settledNext(key);
        for (int i = 0; i < Keys.MAX_HOLDERS + 100; i++) {
            client.key("tenant:" + i).next();
            if (i % 1000 == 0) {
                assertEquals(++lastBusy, busy.next());
            }
        }
        assertEquals(lastBusy + 1, busy.next());
        assertSame(key, client.key(key.name()));
        assertTrue(key.next() > idle + 1000);
    }

    @Test
    void keysThatWaitDoNotHoldUpSnowflakeIds() {
        rig.script = request -> request.path().endsWith("segment")
            ? Rig.problem(503, "unavailable", "") : rig.give(request.count(), "");
        for (int i = 0; i < Threads.MAX_IN_TURN + 5; i++) {
            Rig.waiting(client.key("k" + i), 1);
        }
        assertTrue(client.snowflake().next() > 0);
    }

    @Test
    void threadsNeverShareAnIdThroughDropsFailuresAndTime() throws Exception {
        Random faults = new Random(1);
        rig.script = request -> faults.nextInt(100) == 0 ? Rig.problem(500, "internal", "")
            : rig.give(faults.nextInt(request.minCount(), request.count() + 1), ",'fresh_for_ms':3000");
        for (IdStream stream : List.of(key, client.snowflake())) {
            List<Call<long[]>> calls = IntStream.range(0, 6)
                .mapToObj(seed -> Call.start(() -> takeAtRandom(stream, new Random(seed)))).toList();
            Set<Long> seen = new HashSet<>();
            for (Call<long[]> call : calls) {
                long previous = 0;
                for (long id : call.get()) {
                    assertTrue(id > previous && id < rig.nextId.get() && seen.add(id));
                    previous = id;
                }
            }
        }
    }

    private long[] takeAtRandom(Ids ids, Random random) {
        LongStream.Builder taken = LongStream.builder();
        for (int i = 0; i < 30_000; i++) {
            int choice = random.nextInt(2000);
            if (choice == 0) {
                client.dropHeld();
            } else if (choice < 5) {
                rig.pass(400);
            } else if (choice < 30) {
                LongStream.of(ids.next(random.nextInt(100))).forEach(taken);
            } else {
                taken.add(ids.next());
            }
        }
        return taken.build().toArray();
    }
}
