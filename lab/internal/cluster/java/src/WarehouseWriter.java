package lab;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;

/** Writes to an imagined database that serves all subtasks in turn, so more subtasks add nothing. */
final class WarehouseWriter implements SinkWriter<String> {
    private final Knobs knobs;

    private WarehouseWriter(String directory) {
        knobs = Knobs.of(directory);
    }

    /** A lambda fits both Flink 1.20 and 2.x, whose context types differ. */
    static Sink<String> sink(String directory) {
        return context -> new WarehouseWriter(directory);
    }

    @Override
    public void write(String order, Context context) {
        Enrich.sleepUntil(knobs.reserveSinkWrite());
    }

    @Override
    public void flush(boolean endOfInput) {
        // Nothing is buffered.
    }

    @Override
    public void close() {
        // Nothing is held open.
    }
}
