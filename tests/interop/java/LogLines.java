import org.apache.flume.clients.log4jappender.LoadBalancingLog4jAppender;
import org.apache.log4j.Logger;

/** Usage: LogLines "HOST:PORT HOST:PORT" COUNT. Logs "line N" through Flume's balancing appender. */
public class LogLines {
    public static void main(String[] args) {
        LoadBalancingLog4jAppender appender = new LoadBalancingLog4jAppender();
        appender.setHosts(args[0]);
        appender.setSelector("ROUND_ROBIN");
        appender.activateOptions();
        Logger logger = Logger.getLogger("shop");
        logger.setAdditivity(false);
        logger.addAppender(appender);
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            logger.error("line " + i);
        }
        appender.close();
        System.exit(0);
    }
}
