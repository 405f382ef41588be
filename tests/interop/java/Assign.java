import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.*;
import org.apache.kafka.common.*;

/**
 * Reads a group a line, "TOPIC:COUNT ... | ID/INSTANCE/TOPIC,... ...", and prints a line for each
 * kt_assignor: the index of every partition's owner, or -1.
 */
public class Assign {
    final List<TopicPartition> partitions = new ArrayList<>();
    final Map<String, Subscription> members = new LinkedHashMap<>();

    Assign(String line) {
        String[] halves = line.split(" \\| ");
        for (String topic : halves[0].split(" ")) {
            String[] parts = topic.split(":");
            for (int p = 0; p < Integer.parseInt(parts[1]); p++)
                partitions.add(new TopicPartition(parts[0], p));
        }
        for (String member : halves[1].split(" ")) {
            String[] parts = member.split("/", -1);
            Subscription subscription = new Subscription(List.of(parts[2].split(",")));
            if (!parts[1].isEmpty())
                subscription.setGroupInstanceId(Optional.of(parts[1]));
            members.put(parts[0], subscription);
        }
    }

    Map<TopicPartition, String> byKafka(ConsumerPartitionAssignor assignor) {
        Node[] nodes = {new Node(0, "127.0.0.1", 1)};
        List<PartitionInfo> infos = new ArrayList<>();
        for (TopicPartition p : partitions)
            infos.add(new PartitionInfo(p.topic(), p.partition(), nodes[0], nodes, nodes));
        Cluster cluster = new Cluster("c", List.of(nodes), infos, Set.of(), Set.of());
        Map<TopicPartition, String> owners = new HashMap<>();
        assignor.assign(cluster, new GroupSubscription(members)).groupAssignment()
            .forEach((id, share) -> share.partitions().forEach(p -> owners.put(p, id)));
        return owners;
    }

    /** Today's Kafka lacks the Scala consumer, so this is its rule on Java's own String. */
    Map<TopicPartition, String> byHash(Function<TopicPartition, String> text) {
        List<TopicPartition> order = new ArrayList<>(partitions);
        order.sort(Comparator.comparingInt((TopicPartition p) -> text.apply(p).hashCode())
            .thenComparing(TopicPartition::topic).thenComparing(TopicPartition::partition));
        List<String> circle = new ArrayList<>(new TreeSet<>(members.keySet()));
        Map<TopicPartition, String> owners = new HashMap<>();
        for (TopicPartition p : order) {
            for (int tries = 0; tries < circle.size() && !owners.containsKey(p); tries++) {
                if (members.get(circle.get(0)).topics().contains(p.topic()))
                    owners.put(p, circle.get(0));
                Collections.rotate(circle, -1);
            }
        }
        return owners;
    }

    void print(Map<TopicPartition, String> owners) {
        List<String> ids = new ArrayList<>(members.keySet());
        StringBuilder line = new StringBuilder();
        for (TopicPartition p : partitions)
            line.append(ids.indexOf(owners.get(p))).append(' ');
        System.out.println(line);
    }

    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
            .map(Assign::new).forEach(group -> {
                group.print(group.byKafka(new RangeAssignor()));
                group.print(group.byKafka(new RoundRobinAssignor()));
                group.print(group.byHash(p -> "[" + p.topic() + "," + p.partition() + "]"));
                group.print(group.byHash(p -> p.topic() + "-" + p.partition()));
            });
    }
}
