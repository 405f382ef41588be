import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * CopyTopics SERVERS: for each line "TOPIC PARTITIONS FILE" on stdin, writes all that the topic now
 * holds to the file as "PARTITION OFFSET KEY VALUE" lines, then prints the file's name.
 */
public final class CopyTopics {
    public static void main(String[] args) throws IOException {
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ", 3);
            List<TopicPartition> partitions = IntStream.range(0, Integer.parseInt(words[1]))
                    .mapToObj(index -> new TopicPartition(words[0], index))
                    .toList();
            try (Writer output = Files.newBufferedWriter(Path.of(words[2]))) {
                copy(args[0], partitions, output);
            }
            System.out.println(words[2]);
        }
    }

    private static void copy(String servers, List<TopicPartition> partitions, Writer output)
            throws IOException {
        Map<String, Object> settings = Map.of("bootstrap.servers", servers,
                "fetch.max.wait.ms", 50, "max.poll.records", 10_000, "auto.offset.reset", "none");
        var text = new StringDeserializer();
        try (var consumer = new KafkaConsumer<>(settings, text, text)) {
            consumer.assign(partitions);
            partitions.forEach(partition -> consumer.seek(partition, 0));
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                for (var record : consumer.poll(Duration.ofMillis(100))) {
                    output.write(record.partition() + " " + record.offset() + " " + record.key()
                            + " " + record.value() + "\n");
                }
            }
        }
    }
}
