package io.github.firn.firn;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/** A client on a clock that a test moves, with servers that a test scripts and can hold up. */
final class Rig implements Transport {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    record Request(String server, String path, Map<String, String> query) {
        int count() {
            return Integer.parseInt(query.get("count"));
        }

        int minCount() {
            return Integer.parseInt(query.get("min_count"));
        }
    }

    /** A call on a thread of its own. */
    record Call<T>(Thread thread, FutureTask<T> task) {
        static <T> Call<T> start(Callable<T> body) {
            FutureTask<T> task = new FutureTask<>(body);
            Thread thread = new Thread(task);
            thread.start();
            return new Call<>(thread, task);
        }

        T get() throws Exception {
            return task.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }

        Throwable error() {
            return assertThrows(ExecutionException.class, this::get).getCause();
        }
    }

    final List<Request> requests = Collections.synchronizedList(new ArrayList<>());
    final AtomicLong nanos = new AtomicLong();
    final AtomicLong wallMillis = new AtomicLong();
    final AtomicLong nextId = new AtomicLong(1);
    final List<Runnable> timers = new CopyOnWriteArrayList<>();
    volatile Function<Request, Response> script = request -> request.path().equals("/v1/info")
        ? ok("{'space':'ours','ready':true}") : give(request.count(), "");

    private final List<Client> clients = new ArrayList<>();
    private volatile Semaphore gate;

    Client connect() {
        return connect(Duration.ofSeconds(1), PATIENCE, "a");
    }

    Client connect(Duration maxAge, Duration timeout, String... names) {
        List<String> urls = Stream.of(names).map(name -> "http://" + name + ".invalid").toList();
        Client client = new Client(new Servers(urls, "", timeout, PATIENCE, this), maxAge, new Clock() {
            @Override
            long nanos() {
                return nanos.get();
            }

            @Override
            long wallMillis() {
                return wallMillis.get();
            }

            @Override
            void after(long delay, Runnable task) {
                timers.add(task);
            }
        });
        clients.add(client);
        return client;
    }

    @Override
    public Response send(String method, String url, Duration limit) throws InterruptedException {
        URI uri = URI.create(url);
        Map<String, String> query = new HashMap<>();
        for (String pair : uri.getRawQuery() == null ? new String[0] : uri.getRawQuery().split("&")) {
            query.put(pair.split("=")[0], URLDecoder.decode(pair.split("=", 2)[1], StandardCharsets.UTF_8));
        }
        Request request = new Request(uri.getHost().replace(".invalid", ""), uri.getPath(), query);
        Semaphore closedGate = gate;
        Response response = script.apply(request);
        requests.add(request);
        if (closedGate != null) {
            closedGate.acquire();
        }
        return response;
    }

    /** Returns the next IDs, with more members after them. */
    Response give(int count, String members) {
        return ok("{'space':'ours','runs':[{'first':'" + nextId.getAndAdd(count) + "','count':" + count
            + ",'stride':'1'}]" + members + "}");
    }

    static Response ok(String json) {
        return new Response(200, "ours", json.replace('\'', '"'));
    }

    static Response problem(int status, String code, String members) {
        return new Response(status, "ours",
            ("{'code':'" + code + "','detail':'about " + code + "'" + members + "}").replace('\'', '"'));
    }

    /** Keeps the replies to later requests on their way. */
    void holdReplies() {
        gate = new Semaphore(0);
    }

    void releaseReplies() {
        Semaphore closedGate = gate;
        gate = null;
        closedGate.release(1_000_000);
    }

    void pass(long millis) {
        nanos.addAndGet(TimeUnit.MILLISECONDS.toNanos(millis));
        wallMillis.addAndGet(millis);
    }

    Request last() {
        return requests.get(requests.size() - 1);
    }

    void awaitRequests(int count) {
        await(() -> requests.size() >= count);
    }

    /** Starts a call, and returns once it waits for the stream's IDs. */
    static Call<long[]> waiting(IdStream stream, int count) {
        long before = stream.counts().waits();
        Call<long[]> call = Call.start(() -> stream.next(count));
        await(() -> stream.counts().waits() > before);
        return call;
    }

    /** Takes an ID, and lets any request that this starts finish. */
    static long settledNext(IdStream stream) {
        long id = stream.next();
        await(() -> !stream.isRefilling());
        return id;
    }

    static void await(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(100_000)) {
            assertTrue(System.nanoTime() - start < PATIENCE.toNanos(), "gave up waiting");
        }
    }

    void closeClients() {
        clients.forEach(Client::close);
    }
}
