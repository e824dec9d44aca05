package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the contenders in turns, each time in a new JVM, and prints the lines that bench/clients.go reads. */
public final class Compare {
    private static final List<String> CAPPED = List.of("hutool", "mybatisPlus", "cosId");
    private static final List<String> UNCAPPED = List.of("firnSnowflake", "wideCosId", "firnKey", "cosIdChain");

    private final int threads;

    /** For each contender and round: the time over the IDs of all threads, and the CPU time for each ID. */
    private final Map<String, List<Double>> nanos = new HashMap<>();
    private final Map<String, List<Double>> cpuNanos = new HashMap<>();

    private Compare(int threads) {
        this.threads = threads;
    }

    /** Takes the number of rounds and of threads. */
    public static void main(String[] args) throws RunnerException {
        Compare compare = new Compare(Integer.parseInt(args[1]));
        List<String> order = new ArrayList<>(CAPPED);
        order.addAll(UNCAPPED);
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            for (String contender : order) {
                compare.measure(contender);
            }
            Collections.reverse(order);
        }
        compare.report();
    }

    private void measure(String contender) throws RunnerException {
        boolean capped = CAPPED.contains(contender); // the clock sets their pace, so they settle at once
        RunResult result = new Runner(new OptionsBuilder()
            .include("Contenders\\." + contender + "$")
            .threads(threads)
            .forks(1)
            .warmupIterations(capped ? 1 : 3)
            .warmupTime(TimeValue.milliseconds(capped ? 200 : 500))
            .measurementIterations(1)
            .measurementTime(TimeValue.milliseconds(capped ? 200 : 700))
            .timeUnit(TimeUnit.NANOSECONDS)
            .addProfiler(CpuProfiler.class)
            .verbosity(VerboseMode.SILENT)
            .shouldFailOnError(true)
            .build()).runSingle();
        nanos.computeIfAbsent(contender, name -> new ArrayList<>()).add(1 / result.getPrimaryResult().getScore());
        cpuNanos.computeIfAbsent(contender, name -> new ArrayList<>())
            .add(result.getSecondaryResults().get(CpuProfiler.NANOS_PER_ID).getScore());
    }

    private void report() {
        String suffix = threads == 1 ? ", 1 thread" : ", " + threads + " threads";
        String snowflake = "Java snowflake" + suffix;
        String cap = ", capped by its layout";
        String wide = "CosId with 21 bits of sequence";
        print(snowflake, nanos, "firnSnowflake", "hutool", "Hutool" + cap, 5);
        print(snowflake, nanos, "firnSnowflake", "mybatisPlus", "MyBatis-Plus" + cap, 5);
        print(snowflake, nanos, "firnSnowflake", "cosId", "CosId" + cap, 5);
        print(snowflake, nanos, "firnSnowflake", "wideCosId", wide, 1);
        print(snowflake + ", CPU with the server's", cpuNanos, "firnSnowflake", "wideCosId", wide, 1);
        print("Java segment" + suffix, nanos, "firnKey", "cosIdChain", "CosId SegmentChainId on JDBC", 1);
    }

    private static void print(String path, Map<String, List<Double>> figures, String firn, String peer,
        String peerName, int atLeast) {
        System.out.printf("{\"path\":\"%s\",\"peer\":\"%s\",\"firn_ns\":%s,\"peer_ns\":%s,\"at_least\":%s}%n",
            path, peerName, figures.get(firn), figures.get(peer), atLeast);
    }
}
