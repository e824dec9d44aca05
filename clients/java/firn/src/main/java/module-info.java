/** Unique 64-bit IDs from Firn's servers. Start at {@link io.github.firn.firn.Firn}. */
@SuppressWarnings("module") // the name of the group ends in digits
module io.github.firn.firn {
    requires java.net.http;

    exports io.github.firn.firn;
}
