package bench;

import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/** Counts the CPU time of every thread of this JVM, and for Firn that of its server too. */
public final class CpuProfiler implements InternalProfiler {
    static final String NANOS_PER_ID = "cpu";

    private long before;

    @Override
    public String getDescription() {
        return "CPU time for each ID";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        before = cpuNanos(benchmark);
    }

    @Override
    public List<ScalarResult> afterIteration(BenchmarkParams benchmark, IterationParams iteration,
        IterationResult result) {
        double nanos = (double) (cpuNanos(benchmark) - before) / result.getMetadata().getAllOps();
        return List.of(new ScalarResult(NANOS_PER_ID, nanos, "ns", AggregationPolicy.AVG));
    }

    private static long cpuNanos(BenchmarkParams benchmark) {
        long own = cpuNanos(ProcessHandle.current().pid());
        return benchmark.getBenchmark().contains(".firn") ? own + cpuNanos(Long.getLong("firn.pid")) : own;
    }

    private static long cpuNanos(long pid) {
        return ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
