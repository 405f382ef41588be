import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Writes what kcat cannot to BOOTSTRAP's topics PREFIX-mixed, -numbers and -transactions. */
public class ConsumeFixture {
    public static void main(String[] args) throws Exception {
        Map<String, Object> config = new HashMap<>(Map.of("bootstrap.servers", args[0]));
        try (var producer = open(config)) {
            writeMixed(producer, args[1] + "-mixed");
            writeNumbers(producer, args[1] + "-numbers");
        }
        config.put("transactional.id", args[1]);
        try (var producer = open(config)) {
            writeTransactions(producer, args[1] + "-transactions");
        }
    }

    static KafkaProducer<byte[], byte[]> open(Map<String, Object> config) {
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static void writeMixed(KafkaProducer<byte[], byte[]> producer, String topic) {
        byte[][] samples = {null, {}, bytes("caf\u00e9\tx"), {0, -1, '\n'}};
        for (byte[] key : samples) {
            for (byte[] value : samples) {
                var record = new ProducerRecord<>(topic, key, value);
                if (key != null) {
                    record.headers().add("h", value).add("", key).add("h", bytes("again"));
                }
                producer.send(record);
            }
        }
    }

    static void writeNumbers(KafkaProducer<byte[], byte[]> producer, String topic) {
        double[] samples = {0, -0.0, 1, -100, 0.1, 0.001, 0.00099, 9999999, 1e7, Math.PI, 1.5e300,
            Double.MIN_VALUE, Double.MAX_VALUE, Double.NaN, Double.NEGATIVE_INFINITY};
        for (double sample : samples) {
            byte[] data = ByteBuffer.allocate(8).putDouble(sample).array();
            producer.send(new ProducerRecord<>(topic, data, data));
        }
    }

    static void writeTransactions(KafkaProducer<byte[], byte[]> producer, String topic) {
        producer.initTransactions();
        for (String value : new String[] {"kept-1", "aborted-1", "kept-2", "aborted-2"}) {
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, bytes(value)));
            producer.flush();
            if (value.startsWith("kept")) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
        }
    }
}
