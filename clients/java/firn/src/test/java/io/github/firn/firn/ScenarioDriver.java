package io.github.firn.firn;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Puts the client under the control of the scenarios that all languages share: a line of JSON in, and one out. */
final class ScenarioDriver {
    private Firn firn;

    public static void main(String[] args) throws IOException {
        ScenarioDriver driver = new ScenarioDriver();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            StringBuilder answer = new StringBuilder();
            write(driver.answer(line), answer);
            System.out.writeBytes(answer.append('\n').toString().getBytes(StandardCharsets.UTF_8));
            System.out.flush();
        }
    }

    private Map<String, ?> answer(String line) {
        try {
            return run(Json.parse(line));
        } catch (ExecutionException e) {
            return describe(e.getCause());
        } catch (RuntimeException | InterruptedException e) {
            return describe(e);
        }
    }

    private static Map<String, ?> describe(Throwable error) {
        if (!(error instanceof FirnException)) {
            error.printStackTrace();
            return Map.of("error", "other", "message", error.toString());
        }
        String kind = error.getClass().getSimpleName().replaceAll("(?<=.)[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        return Map.of("error", kind, "message", error.getMessage());
    }

    private Map<String, ?> run(Json command) throws ExecutionException, InterruptedException {
        switch (command.text("op")) {
            case "connect" -> connect(command);
            case "drop" -> firn.dropHeld();
            case "close" -> firn.close();
            case "check" -> {
                return Map.of("space", firn.check());
            }
            case "take" -> {
                return take(command);
            }
            case "label" -> {
                return Map.of("label", firn.key(command.text("key")).label(Long.parseLong(command.text("id"))));
            }
            case "decode" -> {
                Snowflake.Parts parts = firn.snowflake().decode(Long.parseLong(command.text("id")));
                return Map.of("unix_ms", parts.time().toEpochMilli(), "worker", parts.worker(),
                    "sequence", parts.sequence());
            }
            case "bounds" -> {
                Snowflake.Bounds bounds = firn.snowflake().bounds(
                    Instant.ofEpochMilli(number(command, "from_ms", 0)),
                    Instant.ofEpochMilli(number(command, "to_ms", 0)));
                return Map.of("lowest", "" + bounds.lowest(), "highest", "" + bounds.highest());
            }
            default -> throw new IllegalArgumentException("no such op: " + command.text("op"));
        }
        return Map.of();
    }

    private void connect(Json command) {
        if (firn != null) {
            firn.close();
        }
        List<?> servers = (List<?>) command.members().get("servers");
        Firn.Builder builder = Firn.builder()
            .servers(servers.toArray(String[]::new))
            .token(command.text("token", null))
            .space(command.text("space", null));
        if (command.has("ca")) {
            builder.trustedCertificates(Path.of(command.text("ca")));
        }
        if (command.has("timeout_ms")) {
            builder.timeout(Duration.ofMillis(number(command, "timeout_ms", 0)));
        }
        if (command.has("max_age_ms")) {
            builder.maxAge(Duration.ofMillis(number(command, "max_age_ms", 0)));
        }
        firn = builder.build();
    }

    private Map<String, ?> take(Json command) throws ExecutionException, InterruptedException {
        Ids source = command.has("key") ? firn.key(command.text("key")) : firn.snowflake();
        List<FutureTask<long[]>> tasks = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < number(command, "threads", 1); i++) {
            tasks.add(new FutureTask<>(() -> call(source, command)));
            threads.add(new Thread(tasks.get(i)));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        List<List<String>> ids = new ArrayList<>();
        List<List<String>> labels = new ArrayList<>();
        for (FutureTask<long[]> task : tasks) {
            ids.add(LongStream.of(task.get()).mapToObj(Long::toString).collect(Collectors.toList()));
            if (command.flag("labels")) {
                labels.add(LongStream.of(task.get()).mapToObj(((Key) source)::label).collect(Collectors.toList()));
            }
        }
        return command.flag("labels") ? Map.of("ids", ids, "labels", labels) : Map.of("ids", ids);
    }

    private static long[] call(Ids source, Json command) {
        LongStream.Builder ids = LongStream.builder();
        boolean inBatches = command.has("batch");
        for (long calls = number(command, "calls", 1); calls > 0; calls--) {
            if (inBatches) {
                LongStream.of(source.next(Math.toIntExact(number(command, "batch", 0)))).forEach(ids);
            } else {
                ids.add(source.next());
            }
        }
        return ids.build().toArray();
    }

    private static long number(Json command, String name, long ifAbsent) {
        return command.has(name) ? command.number(name, Long.MIN_VALUE, Long.MAX_VALUE) : ifAbsent;
    }

    /** Writes maps, lists, strings, numbers, booleans and null as JSON. */
    static void write(Object value, StringBuilder out) {
        String comma = "";
        if (value instanceof Map<?, ?> members) {
            out.append('{');
            for (Map.Entry<?, ?> member : members.entrySet()) {
                write(member.getKey(), out.append(comma));
                write(member.getValue(), out.append(':'));
                comma = ",";
            }
            out.append('}');
        } else if (value instanceof List<?> items) {
            out.append('[');
            for (Object item : items) {
                write(item, out.append(comma));
                comma = ",";
            }
            out.append(']');
        } else if (value instanceof String text) {
            out.append('"');
            for (char c : text.toCharArray()) {
                if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                    out.append(String.format("\\u%04x", (int) c));
                } else {
                    out.append(c);
                }
            }
            out.append('"');
        } else {
            out.append(value);
        }
    }
}
