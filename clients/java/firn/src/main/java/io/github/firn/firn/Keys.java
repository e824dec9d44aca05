package io.github.firn.firn;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A client's keys. A name has one stream for as long as anything refers to it, since two would not rise together.
 * This class itself refers only to the streams that may hold IDs.
 */
final class Keys {
    static final int MAX_HOLDERS = 10_000;

    private final Servers servers;
    private final Clock clock;
    private final Map<String, Entry> byName = new ConcurrentHashMap<>();
    private final ReferenceQueue<KeyStream> collected = new ReferenceQueue<>();

    /** How many IDs each stream had given out when it was last seen to be busy; the longest idle comes first. */
    private final Map<KeyStream, Long> holders = new LinkedHashMap<>();

    private static final class Entry extends WeakReference<KeyStream> {
        private final String name;

        Entry(KeyStream stream, ReferenceQueue<KeyStream> queue) {
            super(stream, queue);
            this.name = stream.name();
        }
    }

    Keys(Servers servers, Clock clock) {
        this.servers = servers;
        this.clock = clock;
    }

    KeyStream get(String name) {
        KeyStream stream = find(name);
        return stream != null ? stream : create(Settings.keyName(name));
    }

    void dropHeld() {
        byName.values().stream().map(Entry::get).filter(stream -> stream != null).forEach(KeyStream::dropHeld);
    }

    private KeyStream find(String name) {
        Entry entry = byName.get(name);
        return entry == null ? null : entry.get();
    }

    private synchronized KeyStream create(String name) {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            byName.remove(((Entry) gone).name, gone);
        }
        KeyStream stream = find(name);
        if (stream == null) {
            stream = new KeyStream(servers, clock, name, this::admit);
            byName.put(name, new Entry(stream, collected));
        }
        return stream;
    }

    /** Calls do not record their time, so a stream that has given out IDs since it was last seen gets another turn. */
    private void admit(KeyStream stream) {
        synchronized (holders) {
            moveToEnd(stream);
            for (int turns = MAX_HOLDERS; holders.size() > MAX_HOLDERS; turns--) {
                KeyStream oldest = holders.keySet().iterator().next();
                if (turns > 0 && oldest.used() != holders.get(oldest)) {
                    moveToEnd(oldest);
                } else {
                    holders.remove(oldest);
                    oldest.dropHeld();
                }
            }
        }
    }

    private void moveToEnd(KeyStream stream) {
        holders.remove(stream);
        holders.put(stream, stream.used());
    }
}
