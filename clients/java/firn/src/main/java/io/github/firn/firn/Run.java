package io.github.firn.firn;

import java.util.List;

/** The IDs first, first + stride, and so on. */
record Run(long first, int count, long stride) {
    long last() {
        return first + (count - 1) * stride;
    }

    Run head(int size) {
        return new Run(first, size, stride);
    }

    Run after(int size) {
        return new Run(first + size * stride, count - size, stride);
    }

    static int total(List<Run> runs) {
        return runs.stream().mapToInt(Run::count).sum();
    }

    static long[] expand(List<Run> runs) {
        long[] ids = new long[total(runs)];
        int at = 0;
        for (Run run : runs) {
            for (int i = 0; i < run.count; i++) {
                ids[at++] = run.first + i * run.stride;
            }
        }
        return ids;
    }
}
