package io.github.firn.firn;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Each server's last failure to answer one question. */
final class Failures {
    private final List<String> servers;
    private final Map<String, Failure> last = new ConcurrentHashMap<>();

    Failures(List<String> servers) {
        this.servers = servers;
    }

    /** An attempt that the deadline cut short says less about a server than the one before it. */
    void note(String server, Failure failure, boolean cutShort) {
        last.merge(server, failure, (earlier, later) -> cutShort ? earlier : later);
    }

    void clear() {
        last.clear();
    }

    boolean allRefused() {
        return last.size() == servers.size() && last.values().stream().allMatch(failure -> failure.kind.isRefusal());
    }

    Failure asRefusal() {
        Failure.Kind kind = last.values().stream().map(failure -> failure.kind).min(Comparator.naturalOrder()).get();
        return new Failure(kind, describe());
    }

    Failure asTimeout(Duration timeout) {
        return new Failure(Failure.Kind.UNAVAILABLE, "gave up after " + timeout.toMillis() + " ms: " + describe());
    }

    private String describe() {
        return servers.stream().map(server -> {
            Failure failure = last.get(server);
            return server + ": " + (failure == null ? "no answer yet" : failure.getMessage());
        }).collect(Collectors.joining("; "));
    }
}
