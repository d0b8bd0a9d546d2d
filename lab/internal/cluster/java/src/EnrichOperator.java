package lab;

import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamMap;

/** Flink's map operator, able to block in a checkpoint, or to hang its upload while records flow. */
final class EnrichOperator extends StreamMap<String, String> {
    private static final long serialVersionUID = 1;

    private final String directory;

    EnrichOperator(String directory) {
        super(new Enrich(directory));
        this.directory = directory;
    }

    @Override
    public OperatorSnapshotFutures snapshotState(
            long id, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams) throws Exception {
        OperatorSnapshotFutures snapshot = super.snapshotState(id, timestamp, options, streams);
        Knobs knobs = Knobs.of(directory);
        knobs.refresh();
        Enrich.sleepUntil(System.nanoTime() + knobs.checkpointPauseNanos);
        if (knobs.stallCheckpoints) {
            snapshot.setOperatorStateRawFuture(new FutureTask<>(() -> {
                while (knobs.stallCheckpoints) {
                    Thread.sleep(100);
                    knobs.refresh();
                }
                return SnapshotResult.empty();
            }));
        }
        return snapshot;
    }
}
