package lab;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A Kafka source that stays a fixed time behind the log, and is idle while it waits. */
final class DelayedSource
        implements Source<String, KafkaPartitionSplit, KafkaSourceEnumState>, ResultTypeQueryable<String> {
    private static final long serialVersionUID = 1;

    /** The timestamp of the last record. A subtask deserializes and polls on one thread. */
    private static final ThreadLocal<Long> LAST_WRITTEN = ThreadLocal.withInitial(() -> 0L);

    private final KafkaSource<String> kafka;
    private final long delayMillis;

    DelayedSource(KafkaSourceBuilder<String> builder, DeserializationSchema<String> values, long delayMillis) {
        kafka = builder.setDeserializer(new Stamped(values)).build();
        this.delayMillis = delayMillis;
    }

    @Override
    public SourceReader<String, KafkaPartitionSplit> createReader(SourceReaderContext context) throws Exception {
        return new Reader(kafka.createReader(context), delayMillis);
    }

    @Override
    public Boundedness getBoundedness() {
        return kafka.getBoundedness();
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context) throws Exception {
        return kafka.createEnumerator(context);
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
            SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState state) throws Exception {
        return kafka.restoreEnumerator(context, state);
    }

    @Override
    public SimpleVersionedSerializer<KafkaPartitionSplit> getSplitSerializer() {
        return kafka.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<KafkaSourceEnumState> getEnumeratorCheckpointSerializer() {
        return kafka.getEnumeratorCheckpointSerializer();
    }

    @Override
    public TypeInformation<String> getProducedType() {
        return Types.STRING;
    }

    private record Stamped(DeserializationSchema<String> values) implements KafkaRecordDeserializationSchema<String> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<String> out)
                throws IOException {
            LAST_WRITTEN.set(record.timestamp());
            values.deserialize(record.value(), out);
        }

        @Override
        public TypeInformation<String> getProducedType() {
            return Types.STRING;
        }
    }

    private record Reader(SourceReader<String, KafkaPartitionSplit> kafka, long delayMillis)
            implements SourceReader<String, KafkaPartitionSplit> {
        private long millisEarly() {
            return LAST_WRITTEN.get() + delayMillis - System.currentTimeMillis();
        }

        @Override
        public InputStatus pollNext(ReaderOutput<String> output) throws Exception {
            return millisEarly() > 0 ? InputStatus.NOTHING_AVAILABLE : kafka.pollNext(output);
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            long early = millisEarly();
            return early > 0
                    ? new CompletableFuture<Void>().completeOnTimeout(null, early, TimeUnit.MILLISECONDS)
                    : kafka.isAvailable();
        }

        @Override
        public void start() {
            kafka.start();
        }

        @Override
        public List<KafkaPartitionSplit> snapshotState(long checkpoint) {
            return kafka.snapshotState(checkpoint);
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) throws Exception {
            kafka.notifyCheckpointComplete(checkpoint);
        }

        @Override
        public void addSplits(List<KafkaPartitionSplit> splits) {
            kafka.addSplits(splits);
        }

        @Override
        public void notifyNoMoreSplits() {
            kafka.notifyNoMoreSplits();
        }

        @Override
        public void close() throws Exception {
            kafka.close();
        }
    }
}
