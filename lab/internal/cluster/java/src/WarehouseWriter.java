package lab;

import java.io.IOException;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;

/** Writes to a database, imagined or on a socket, that serves all subtasks in turn. */
final class WarehouseWriter implements SinkWriter<String> {
    private final Knobs knobs;
    private ServiceClient database;

    private WarehouseWriter(String directory) {
        knobs = Knobs.of(directory);
    }

    /** A lambda fits both Flink 1.20 and 2.x, whose context types differ. */
    static Sink<String> sink(String directory) {
        return context -> new WarehouseWriter(directory);
    }

    @Override
    public void write(String order, Context context) throws IOException {
        if (knobs.sinkPort > 0) {
            if (database == null) {
                database = new ServiceClient(knobs.sinkPort);
            }
            if (knobs.sinkWaits) {
                database.call();
            } else {
                database.send();
            }
        }
        Enrich.sleepUntil(knobs.reserveSinkWrite());
    }

    @Override
    public void flush(boolean endOfInput) {
        // Nothing is buffered.
    }

    @Override
    public void close() throws IOException {
        if (database != null) {
            database.close();
        }
    }
}
