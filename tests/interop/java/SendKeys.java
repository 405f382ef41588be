import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * SendKeys SERVERS: sends the key of each line on stdin (see tests/support/records.py), and prints
 * the partition that acknowledged it.
 */
public final class SendKeys {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "linger.ms", 50);
        var bytes = new ByteArraySerializer();
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        try (var producer = new KafkaProducer<>(settings, bytes, bytes);
                var input = new BufferedReader(new InputStreamReader(System.in))) {
            for (String line; (line = input.readLine()) != null; ) {
                String[] fields = line.split(" ");
                byte[] key = HexFormat.of().parseHex(fields[2].substring(1));
                sent.add(producer.send(new ProducerRecord<>(fields[0], key, null)));
            }
        }
        var output = new StringBuilder();
        for (var future : sent) {
            output.append(future.get().partition()).append('\n');
        }
        System.out.print(output);
    }
}
