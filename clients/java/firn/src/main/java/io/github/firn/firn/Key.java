package io.github.firn.firn;

/** The IDs of one segment key. Those that one client gives out strictly rise. */
public interface Key extends Ids {
    /** Returns the key's name. */
    String name();

    /**
     * Returns an ID in the key's format, such as {@code ORD-20261225-000001}. It asks a server only if the key has
     * given no ID and no label yet.
     *
     * @throws FirnException.Invalid if the key has no format, or cannot have this ID
     */
    String label(long id);
}
