import java.time.Duration;
import java.util.*;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.errors.*;
import org.apache.kafka.common.serialization.*;

/**
 * Cooperative consumers with static membership come and go, and read new records after each change:
 * BOOTSTRAP TOPIC GROUP. The topic has four partitions.
 */
public class GroupTour {
    static final int PARTITIONS = 4;
    static String bootstrap, topic, group;
    static final List<String> read = new ArrayList<>();
    static int sent;

    static class Member implements ConsumerRebalanceListener {
        final String name;
        final KafkaConsumer<String, String> consumer;
        int gaveUp;

        Member(String name) {
            this.name = name;
            Map<String, Object> settings = Map.of(
                "bootstrap.servers", bootstrap, "group.id", group, "group.instance.id", name,
                "partition.assignment.strategy", CooperativeStickyAssignor.class.getName(),
                "enable.auto.commit", false, "auto.offset.reset", "earliest",
                "heartbeat.interval.ms", 100, "fetch.max.wait.ms", 50);
            consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
            consumer.subscribe(List.of(topic), this);
        }

        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            gaveUp += partitions.size();
        }

        void poll() {
            consumer.poll(Duration.ofMillis(20)).forEach(record -> read.add(record.value()));
        }

        int owns() {
            return consumer.assignment().size();
        }

        int generation() {
            return consumer.groupMetadata().generationId();
        }

        public String toString() {
            return name + " owns " + owns() + ", gave up " + gaveUp;
        }
    }

    public static void main(String[] args) throws Exception {
        bootstrap = args[0];
        topic = args[1];
        group = args[2];

        var a = new Member("a");
        readMore(a);
        System.out.println("a alone: " + a);

        var b = new Member("b");
        pollUntil(() -> b.owns() == 2 && a.generation() == b.generation(), a, b);
        readMore(a, b);
        System.out.println("b joined: " + a + "; " + b);

        var share = Set.copyOf(b.consumer.assignment());
        int generation = a.generation();
        b.consumer.close();
        var restarted = new Member("b");
        readMore(a, restarted);
        System.out.println("b restarted: same partitions " + share.equals(restarted.consumer.assignment())
            + ", same generation " + (a.generation() == generation && restarted.generation() == generation));

        var twin = new Member("b");
        pollUntil(() -> twin.owns() == 2, a, twin);
        try {
            pollUntil(() -> false, restarted);
        } catch (FencedInstanceIdException fenced) {
            System.out.println("b started twice: " + fenced.getClass().getSimpleName());
        }

        twin.consumer.close();
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", bootstrap))) {
            var options = new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove("b")));
            admin.removeMembersFromConsumerGroup(group, options).all().get();
        }
        readMore(a);
        System.out.println("b removed: " + a);
        System.out.println("records: " + read.size() + " read, " + Set.copyOf(read).size() + " distinct");
        a.consumer.close();
    }

    static void readMore(Member... members) {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < 10 * PARTITIONS; i++)
                producer.send(new ProducerRecord<>(topic, i % PARTITIONS, null, "record " + sent++));
        }
        pollUntil(() -> read.size() >= sent, members);
        for (var member : members)
            member.consumer.commitSync();
    }

    static void pollUntil(BooleanSupplier condition, Member... members) {
        long deadline = System.nanoTime() + Duration.ofSeconds(40).toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline)
                throw new IllegalStateException("stuck with " + List.of(members) + " and " + read.size() + " records");
            for (var member : members)
                member.poll();
        }
    }
}
