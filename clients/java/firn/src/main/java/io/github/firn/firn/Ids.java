package io.github.firn.firn;

/**
 * A source of unique IDs, which any number of threads may share.
 *
 * <p>A call takes IDs from memory. If there are none, it waits for a server, for at most the client's timeout.
 * An interrupt ends that wait with {@link FirnException.Unavailable}, and the thread stays interrupted.
 */
public interface Ids {
    /**
     * Returns one ID.
     *
     * @throws FirnException if there is none to be had
     */
    long next();

    /**
     * Returns 0 to 10,000,000 IDs, which need not be consecutive.
     *
     * @throws FirnException if there are not that many to be had
     */
    long[] next(int count);
}
