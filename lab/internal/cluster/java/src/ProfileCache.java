package lab;

/**
 * A cache sized to nearly all of the heap. Entries live long enough to be promoted before they are
 * evicted, so the collector must walk the whole heap again and again to free very little.
 */
final class ProfileCache {
    private static final double HEAP_SHARE = 0.93;
    private static final int ENTRY_BYTES = 240;
    /** An array's header, and the reference to it. */
    private static final int OVERHEAD_BYTES = 20;

    private final byte[][] entries;
    private int oldest;

    ProfileCache() {
        Runtime heap = Runtime.getRuntime();
        System.gc();
        double room = HEAP_SHARE * heap.maxMemory() - (heap.totalMemory() - heap.freeMemory());
        entries = new byte[(int) (room / (ENTRY_BYTES + OVERHEAD_BYTES))][];
        load((long) entries.length * ENTRY_BYTES);
    }

    /** Replaces the oldest entries with that many bytes of new ones. */
    void load(long bytes) {
        for (long left = bytes; left > 0; left -= ENTRY_BYTES) {
            entries[oldest] = new byte[ENTRY_BYTES];
            oldest = (oldest + 1) % entries.length;
        }
    }
}
