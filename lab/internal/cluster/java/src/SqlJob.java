package lab;

import java.util.Properties;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;

/** The job in SQL: a Kafka table, the map step as a function, and a sink that discards. */
public final class SqlJob {
    static void submit(StreamExecutionEnvironment env, Properties spec, String directory) {
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        String source = spec.getProperty("source.0.name");
        String sink = spec.getProperty("sink.name");
        String group = spec.getProperty("group");
        String start = group.isEmpty()
                ? "'scan.startup.mode' = 'earliest-offset'"
                : "'properties.group.id' = '%s', 'properties.auto.offset.reset' = 'earliest'".formatted(group);
        tables.createTemporarySystemFunction("enrich", new EnrichFunction(directory));
        tables.executeSql("""
                CREATE TABLE `%s` (
                  payload STRING,
                  written TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
                  WATERMARK FOR written AS written - INTERVAL '0.2' SECOND
                ) WITH (
                  'connector' = 'kafka', 'format' = 'raw', 'topic' = '%s',
                  'properties.bootstrap.servers' = '%s', 'properties.max.partition.fetch.bytes' = '%s', %s
                )""".formatted(source, spec.getProperty("source.0.topics").replace(',', ';'),
                spec.getProperty("brokers"), spec.getProperty("fetch.bytes"), start));
        tables.executeSql("CREATE TABLE `%s` (payload STRING) WITH ('connector' = 'blackhole')".formatted(sink));
        tables.executeSql("INSERT INTO `%s` SELECT enrich(payload) FROM `%s`".formatted(sink, source));
    }

    /** Gives SQL the costs of the map step. */
    public static final class EnrichFunction extends ScalarFunction {
        private static final long serialVersionUID = 1;

        private final Enrich enrich;

        public EnrichFunction(String directory) {
            enrich = new Enrich(directory);
        }

        public String eval(String order) throws Exception {
            return enrich.map(order);
        }
    }
}
