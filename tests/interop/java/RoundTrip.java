import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.*;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.*;

/** The round trip of test_broker_clients.py: BOOTSTRAP TOPIC GROUP COUNT. */
public record RoundTrip(String bootstrap, String topic, String group) {
    public static void main(String[] args) throws Exception {
        var trip = new RoundTrip(args[0], args[1], args[2]);
        int count = Integer.parseInt(args[3]);
        var codecs = List.of("none", "gzip", "snappy", "lz4", "zstd");
        for (String codec : codecs) trip.produce("sent", codec, count);
        trip.consume("read", count * codecs.size());
        trip.produce("added", "none", count);
        trip.consume("resumed", count);
    }

    void produce(String step, String codec, int count) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "compression.type", codec);
        var sends = new LinkedHashMap<Future<RecordMetadata>, ProducerRecord<String, String>>();
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < count; i++) {
                String key = codec + "-" + i;
                var record = new ProducerRecord<>(topic, key, key.repeat(30));
                record.headers().add("codec", codec.getBytes(UTF_8));
                sends.put(producer.send(record), record);
            }
        }
        for (var send : sends.entrySet()) {
            var place = send.getKey().get();
            var record = send.getValue();
            show(step, place.partition(), place.offset(), place.timestamp(), record.key(),
                 record.headers().toArray()[0], record.value());
        }
    }

    void consume(String step, int count) {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "group.id", group,
            "auto.offset.reset", "earliest", "enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            while (count > 0) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    show(step, record.partition(), record.offset(), record.timestamp(), record.key(),
                         record.headers().toArray()[0], record.value());
                    count--;
                }
            }
            consumer.commitSync();
        }
    }

    static void show(String step, int partition, long offset, long time, String key, Header header, String value) {
        System.out.printf("%s %d %d %d %s %s=%s %s%n", step, partition, offset, time, key,
                          header.key(), new String(header.value(), UTF_8), value);
    }
}
