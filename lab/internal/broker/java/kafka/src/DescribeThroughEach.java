package lab;

import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;

/** Runs kafka-consumer-groups with several client properties files, in one JVM to save the start-ups. */
public final class DescribeThroughEach {
    /** Takes the group, and then pairs of an address and a file. */
    public static void main(String[] args) {
        for (int i = 1; i < args.length; i += 2) {
            System.out.println("--- next way in");
            try {
                ConsumerGroupCommand.main(new String[] {
                    "--bootstrap-server", args[i], "--command-config", args[i + 1],
                    "--describe", "--group", args[0], "--timeout", "30000"});
            } catch (RuntimeException e) {
                e.printStackTrace(System.out);
            }
        }
        System.exit(0);
    }
}
