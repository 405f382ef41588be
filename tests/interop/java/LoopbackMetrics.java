import java.net.InetSocketAddress;
import java.util.Arrays;
import org.apache.flume.instrumentation.http.HTTPMetricsServer;
import org.apache.flume.node.Application;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Server;

/**
 * Usage: PORT FLUME_ARGUMENT... Runs Flume with its own metrics handler on loopback, as its own
 * metrics server can only listen on every address.
 */
public class LoopbackMetrics {
    public static void main(String[] args) throws Exception {
        var handler = Class.forName(HTTPMetricsServer.class.getName() + "$HTTPMetricsHandler")
                .getDeclaredConstructor(HTTPMetricsServer.class);
        handler.setAccessible(true);
        var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
        server.setHandler((Handler) handler.newInstance(new HTTPMetricsServer()));
        server.start();
        Application.main(Arrays.copyOfRange(args, 1, args.length));
    }
}
