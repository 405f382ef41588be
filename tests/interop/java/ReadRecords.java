import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;

/**
 * ReadRecords SERVERS TOPIC...: prints every record of the topics as its partition, its offset and
 * the line that tests/support/records.py describes.
 */
public final class ReadRecords {
    public static void main(String[] args) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", args[0], "fetch.max.wait.ms", 50);
        var bytes = new ByteArrayDeserializer();
        var output = new StringBuilder();
        try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
            List<TopicPartition> partitions = Arrays.stream(args).skip(1)
                    .flatMap(topic -> consumer.partitionsFor(topic).stream())
                    .map(info -> new TopicPartition(info.topic(), info.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> append(output, record));
            }
        }
        System.out.print(output);
    }

    private static void append(StringBuilder output, ConsumerRecord<byte[], byte[]> record) {
        output.append(record.partition()).append(' ').append(record.offset()).append(' ');
        output.append(record.topic()).append(' ').append(record.timestamp());
        output.append(field(record.key())).append(field(record.value()));
        for (var header : record.headers()) {
            output.append(field(Utils.utf8(header.key()))).append(field(header.value()));
        }
        output.append('\n');
    }

    private static String field(byte[] bytes) {
        return bytes == null ? " -" : " x" + HexFormat.of().formatHex(bytes);
    }
}
