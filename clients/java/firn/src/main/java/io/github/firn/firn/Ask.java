package io.github.firn.firn;

/**
 * One attempt to get IDs, as it stood when it was sent.
 *
 * @param tickets how many calls had queued; those still waiting have lower tickets
 * @param used how many IDs the stream had given out
 * @param drops how often the stream had been told to drop its IDs
 */
record Ask(int count, int minCount, long sentNanos, long sentWallMillis, long tickets, long used, long drops) {
}
