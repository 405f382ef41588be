import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** Formats and runs a name node and a data node in one JVM. Each argument is NAME=VALUE. */
public class HdfsNodes {
    public static void main(String[] arguments) throws Exception {
        var conf = new HdfsConfiguration();
        for (String argument : arguments) {
            String[] setting = argument.split("=", 2);
            conf.set(setting[0], setting[1]);
        }
        DefaultMetricsSystem.setMiniClusterMode(true);
        try {
            NameNode.format(conf);
            NameNode nameNode = NameNode.createNameNode(new String[0], conf);
            DataNode dataNode = DataNode.createDataNode(new String[0], conf);
            while (!dataNode.isDatanodeFullyStarted() || nameNode.isInSafeMode()) {
                Thread.sleep(20);
            }
            System.out.println("HDFS is ready");
            nameNode.join();
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1); // The threads that did start would keep the JVM alive.
        }
    }
}
