package io.github.firn.firn;

import io.github.firn.firn.Failure.Kind;
import io.github.firn.firn.Transport.Response;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/** Puts a question to one server after another, and keeps to the one that answered and to one space. */
final class Servers {
    static final Duration MAX_FIRST_ATTEMPT = Duration.ofSeconds(2);

    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(400);
    private static final int MAX_QUOTED_LENGTH = 500;

    final List<String> urls;
    final Duration timeout;
    final Threads threads = new Threads();

    private final Duration maxFirstAttempt;
    private final Transport transport;
    private final AtomicReference<String> space;
    private volatile int current;

    Servers(List<String> urls, String space, Duration timeout, Duration maxFirstAttempt, Transport transport) {
        this.urls = urls;
        this.space = new AtomicReference<>(space.isEmpty() ? null : space);
        this.timeout = timeout;
        this.maxFirstAttempt = maxFirstAttempt;
        this.transport = transport;
    }

    /** Asks /v1/info on behalf of the calling thread. */
    <T> T info(String query, Duration limit, Function<Json, T> reader) {
        Question<T> question = new Question<>() {
            @Override
            public String method() {
                return "GET";
            }

            @Override
            public String target() {
                return "/v1/info" + query;
            }

            @Override
            public T read(Json reply) {
                return reader.apply(reply);
            }
        };
        try {
            return ask(question, limit, new Failures(urls));
        } catch (Failure failure) {
            throw failure.toException();
        }
    }

    /** Returns the first good answer. It throws a {@link Failure} that is UNAVAILABLE if time ran out. */
    <T> T ask(Question<T> question, Duration limit, Failures failures) {
        long deadline = System.nanoTime() + limit.toNanos();
        long attemptNanos = Math.min(maxFirstAttempt.toNanos(), limit.toNanos() / (urls.size() + 1));
        long pauseNanos = FIRST_PAUSE_NANOS;
        while (true) {
            int first = current;
            for (int i = 0; i < urls.size(); i++) {
                int server = (first + i) % urls.size();
                long left = deadline - System.nanoTime();
                String target = left > 0 ? question.target() : null;
                if (target == null) {
                    throw failures.asTimeout(limit);
                }
                try {
                    T answer = attempt(question, urls.get(server) + target, Math.min(attemptNanos, left));
                    current = server;
                    return answer;
                } catch (Failure failure) {
                    if (failure.kind.isFinal()) {
                        current = server;
                        throw failure;
                    }
                    if (Thread.currentThread().isInterrupted()) {
                        throw failure;
                    }
                    failures.note(urls.get(server), failure, deadline - System.nanoTime() <= 0);
                }
            }
            if (failures.allRefused()) {
                throw failures.asRefusal();
            }
            if (!question.goesOn()) {
                throw failures.asTimeout(limit);
            }
            // The pause varies, so that clients do not all return to a restarted server at once.
            long pause = ThreadLocalRandom.current().nextLong(pauseNanos / 2, pauseNanos);
            threads.pause(Math.min(pause, deadline - System.nanoTime()));
            pauseNanos = Math.min(2 * pauseNanos, MAX_PAUSE_NANOS);
            attemptNanos = Math.min(2 * attemptNanos, limit.toNanos());
        }
    }

    void close() {
        threads.close();
        transport.close();
    }

    private <T> T attempt(Question<T> question, String url, long limitNanos) {
        Response response = send(question.method(), url, Duration.ofNanos(limitNanos));
        try {
            if (response.status() != 200) {
                throw failureIn(response);
            }
            Json reply = Json.parse(response.body());
            String theirs = reply.text("space");
            requireOurSpace(theirs);
            T answer = question.read(reply);
            space.compareAndSet(null, theirs);
            requireOurSpace(theirs); // another thread's first reply may have come meanwhile
            return answer;
        } catch (BadReply e) {
            throw new Failure(Kind.UNAVAILABLE,
                "the reply with status " + response.status() + " is not valid: " + e.getMessage());
        }
    }

    /** Sends on another thread, since the JDK's own timeout covers neither looking up the host nor the body. */
    private Response send(String method, String url, Duration limit) {
        Future<Response> response = threads.submit(() -> transport.send(method, url, limit));
        try {
            return response.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw Failure.silence(limit);
        } catch (ExecutionException e) {
            threads.requireOpen();
            Throwable cause = e.getCause();
            throw cause instanceof HttpTimeoutException ? Failure.silence(limit)
                : new Failure(Kind.UNAVAILABLE, quote(Objects.toString(cause.getMessage(), cause.toString())));
        } catch (InterruptedException e) {
            throw Failure.interrupted();
        } finally {
            response.cancel(true);
        }
    }

    private Failure failureIn(Response response) {
        int status = response.status();
        if (status == 401 || status == 403) {
            return new Failure(Kind.UNAUTHORIZED, whyUnauthorized(response));
        }
        if (status < 400) {
            return new Failure(Kind.UNAVAILABLE, "status " + status + (status < 300 ? "" : ", a redirect"));
        }
        Json problem = Json.parse(response.body());
        String code = problem.text("code");
        String detail = quote(problem.text("detail", code));
        Kind kind = switch (status + " " + code) {
            case "400 invalid" -> Kind.INVALID;
            case "404 unknown_key" -> problem.flag("retired") ? Kind.RETIRED : Kind.UNKNOWN_KEY;
            case "404 off" -> Kind.OFF;
            case "503 halted" -> Kind.HALTED;
            case "503 exhausted" -> Kind.EXHAUSTED;
            default -> Kind.UNAVAILABLE;
        };
        if (kind == Kind.UNAVAILABLE) {
            return new Failure(kind, code.equals("no_route")
                ? "it lacks the route, so it is an older server than this client needs, or the URL has a wrong path"
                : "status " + status + ", " + detail);
        }
        requireOurSpace(response.space());
        return new Failure(kind, detail, problem.has("ids_left") ? problem.number("ids_left", 0, Long.MAX_VALUE) : 0);
    }

    private String whyUnauthorized(Response response) {
        try {
            return quote(Json.parse(response.body()).text("detail"));
        } catch (BadReply fromAProxy) {
            return "status " + response.status() + ", so the token is missing or wrong";
        }
    }

    private void requireOurSpace(String theirs) {
        String ours = space.get();
        if (ours != null && !ours.equalsIgnoreCase(theirs)) {
            throw new Failure(Kind.MISMATCH, "its space is \"" + quote(theirs) + "\", not \"" + ours + "\"");
        }
    }

    /** Makes a server's text fit for a log. */
    private String quote(String text) {
        String safe = transport.withoutSecrets(text).replaceAll("\\p{Cc}", " ");
        return safe.substring(0, Math.min(safe.length(), MAX_QUOTED_LENGTH));
    }
}
