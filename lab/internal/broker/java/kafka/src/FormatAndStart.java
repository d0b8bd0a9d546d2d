package lab;

/** Formats a KRaft node's storage and starts it, in one JVM to save a start-up. */
public final class FormatAndStart {
    /** Takes the properties file and the cluster id. */
    public static void main(String[] args) {
        String[] format = {"format", "--config", args[0], "--cluster-id", args[1], "--ignore-formatted"};
        int status = kafka.tools.StorageTool.execute(format, System.out);
        if (status != 0) {
            System.exit(status);
        }
        kafka.Kafka.main(new String[] {args[0]});
    }
}
