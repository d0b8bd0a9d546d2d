package lab;

import java.io.File;
import java.net.InetSocketAddress;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Starts an old broker, and in the first broker's JVM also the ZooKeeper that they all need. */
public final class StartWithZooKeeper {
    /** Takes the properties file and, for the first broker only, ZooKeeper's port. */
    public static void main(String[] args) throws Exception {
        if (args.length > 1) {
            File data = new File("zookeeper");
            InetSocketAddress address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[1]));
            ServerCnxnFactory.createFactory(address, 100).startup(new ZooKeeperServer(data, data, 2000));
        }
        kafka.Kafka.main(new String[] {args[0]});
    }
}
