package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.firn.firn.Rig.Call;
import io.github.firn.firn.Rig.Request;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class SnowflakeStreamTest {
    private final Rig rig = new Rig();
    private final Client client = rig.connect();
    private final SnowflakeStream ids = client.snowflake();

    @AfterEach
    void close() {
        rig.closeClients();
    }

    @Test
    void fetchesAheadWhenHalfIsUsed() {
        assertEquals(0, ids.next(0).length);
        assertEquals(List.of(), rig.requests);
        for (int id = 1; id < 32; id++) {
            assertEquals(id, Rig.settledNext(ids));
        }
        assertEquals(List.of(Map.of("count", "64", "min_count", "1")),
            rig.requests.stream().map(Request::query).toList());
        Rig.settledNext(ids);
        assertEquals(4 * 32, rig.last().count());
    }

    @Test
    void fetchesAheadAtHalfLifeAndThenDropsTheOlderBatch() {
        Rig.settledNext(ids);
        rig.pass(499);
        assertEquals(2, Rig.settledNext(ids));
        assertEquals(1, ids.counts().requests());
        rig.pass(1);
        assertEquals(3, Rig.settledNext(ids));
        assertEquals(16, rig.last().count());
        assertEquals(65, ids.next());
    }

    @Test
    void ageCountsFromTheRequestAndAWaiterIsServedAnyway() throws Exception {
        rig.holdReplies();
        Call<long[]> early = Rig.waiting(ids, 1);
        rig.awaitRequests(1);
        Call<long[]> late = Rig.waiting(ids, 1);
        rig.pass(1000);
        rig.releaseReplies();
        assertEquals(1, early.get()[0]);
        assertTrue(late.get()[0] > 64);
    }

    /** Returns how many IDs that are too old come after a burst of calls and a pause. */
    private long staleAfterBurst(long nanosPerCall, boolean timersRun) {
        ids.next(100_000); // so that the client holds more than the burst takes
        Rig.settledNext(ids);
        Rig.settledNext(ids);
        for (int i = 0; i < 2000; i++) {
            ids.next();
            rig.nanos.addAndGet(nanosPerCall);
        }
        assertFalse(ids.isRefilling()); // takes the lock, as the end of a run would
        long firstUnissued = rig.nextId.get();
        ids.next();
        for (int i = 0; i < 50; i++) {
            rig.pass(20);
            if (timersRun && !rig.timers.isEmpty()) {
                rig.timers.remove(0).run();
            }
        }
        return LongStream.generate(ids::next).takeWhile(id -> id < firstUnissued).count();
    }

    @Test
    void belowAMillionCallsASecondTheAgeNeedsNoTimer() {
        assertEquals(0, staleAfterBurst(1100, false));
        assertEquals(List.of(), rig.timers);
    }

    @Test
    void aboveThatATimerKeepsTheAgeAndThenStops() {
        assertEquals(0, staleAfterBurst(10, true));
        assertEquals(List.of(), rig.timers);
    }

    @Test
    void aProcessFrozenAtThatRateLeaksAtMost63() {
        assertEquals(63, staleAfterBurst(10, false));
    }

    @Test
    void withNoAgeAsksForExactlyWhatCallersNeed() {
        SnowflakeStream exact = rig.connect(Duration.ZERO, Rig.PATIENCE, "a").snowflake();
        Rig.settledNext(exact);
        exact.next(5);
        Rig.settledNext(exact);
        assertEquals(List.of(1, 5, 1), rig.requests.stream().map(Request::count).toList());
    }

    @Test
    void aSteadyCallerWaitsOnceAndWastesInProportion() {
        for (int i = 0; i < 10_000; i++) {
            Rig.settledNext(ids);
            rig.pass(1);
        }
        IdStream.Counts counts = ids.counts();
        assertEquals(1, counts.waits());
        assertTrue(counts.fetched() < 22_000 && counts.requests() < 30, counts.toString());
    }

    @Test
    void asksAgainForTheRestOfALargeCall() {
        rig.script = request -> Rig.ok("{'space':'ours','runs':[{'first':'" + rig.nextId.getAndAdd(30)
            + "','count':3,'stride':'10'}]}");
        assertArrayEquals(new long[] {1, 11, 21, 31, 41, 51, 61}, ids.next(7));
        assertEquals(71, ids.next());
    }

    @Test
    void refusesAReplyThatACacheRepeats() {
        List<String> firsts = new CopyOnWriteArrayList<>(List.of("5", "5", "9", "20", "30"));
        rig.script = request ->
            Rig.ok("{'space':'ours','runs':[{'first':'" + firsts.remove(0) + "','count':1,'stride':'1'}]}");
        assertArrayEquals(new long[] {5, 9}, ids.next(2));
    }

    @Test
    void dropForgetsTheReplyInFlightAndWhatAWaiterHasCollected() throws Exception {
        Rig.settledNext(ids);
        rig.holdReplies();
        Call<long[]> call = Rig.waiting(ids, 100);
        rig.awaitRequests(2);
        long firstUnissued = rig.nextId.get();
        client.dropHeld();
        rig.releaseReplies();
        assertEquals(100, call.get().length);
        assertTrue(call.get()[0] >= firstUnissued);
    }

    @Test
    void dropAlsoEndsAPrefetchThatWouldGoOnToAnotherServer() {
        Client two = rig.connect(Duration.ofSeconds(1), Rig.PATIENCE, "a", "b");
        Rig.settledNext(two.snowflake());
        rig.script = request -> Rig.problem(503, "unavailable", "");
        rig.holdReplies();
        two.snowflake().next(40);
        rig.awaitRequests(2);
        two.dropHeld();
        rig.releaseReplies();
        Rig.await(() -> !two.snowflake().isRefilling());
        assertEquals(2, rig.requests.size());
    }

    @Test
    void anInterruptEndsOnlyItsOwnWait() throws Exception {
        rig.holdReplies();
        Call<Boolean> interrupted = Call.start(() -> {
            assertThrows(FirnException.Unavailable.class, ids::next);
            return Thread.currentThread().isInterrupted();
        });
        rig.awaitRequests(1);
        Call<long[]> other = Rig.waiting(ids, 1);
        interrupted.thread().interrupt();
        assertTrue(interrupted.get());
        rig.releaseReplies();
        assertEquals(1, other.get().length);
    }

    @Test
    void anInterruptedThreadStillGetsIdsFromMemory() {
        long first = Rig.settledNext(ids);
        Thread.currentThread().interrupt();
        try {
            assertEquals(first + 1, ids.next());
            assertEquals(3, ids.next(3).length);
        } finally {
            assertTrue(Thread.interrupted());
        }
    }

    @Test
    void closeWakesEveryKindOfWaiter() {
        rig.holdReplies();
        List<Call<?>> calls = List.of(Rig.waiting(ids, 1), Rig.waiting(client.key("k"), 2), Call.start(client::check));
        Rig.await(() -> calls.get(2).thread().getState() == Thread.State.TIMED_WAITING);
        client.close();
        calls.forEach(call -> assertInstanceOf(FirnException.Closed.class, call.error()));
        assertThrows(FirnException.Closed.class, () -> ids.next(0));
        assertThrows(FirnException.Closed.class, client.key("new")::next);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void tenThousandVirtualThreadsShareRequests() throws Exception {
        rig.holdReplies();
        List<FutureTask<Long>> tasks = Stream.generate(() -> new FutureTask<Long>(ids::next)).limit(10_000).toList();
        for (FutureTask<Long> task : tasks) {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        }
        Rig.await(() -> ids.counts().waits() == tasks.size());
        rig.releaseReplies();
        Set<Long> distinct = new HashSet<>();
        for (FutureTask<Long> task : tasks) {
            distinct.add(task.get());
        }
        assertEquals(tasks.size(), distinct.size());
        assertTrue(rig.requests.size() < 20);
    }
}
