import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.*;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.*;

/** Takes a topic and a group through their lives, printing each answer: BOOTSTRAP TOPIC GROUP. */
public record AdminTour(Admin admin, String bootstrap, String topic, String group) {
    public static void main(String[] args) throws Exception {
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", args[0]))) {
            var tour = new AdminTour(admin, args[0], args[1], args[2]);
            tour.topics();
            tour.configs();
            tour.offsets();
            tour.groups();
            show("delete", () -> admin.deleteTopics(List.of(args[1])).all().get());
            show("delete again", () -> admin.deleteTopics(List.of(args[1])).all().get());
        }
    }

    void topics() throws Exception {
        show("nodes", () -> admin.describeCluster().nodes().get().size());
        show("two replicas", () -> create(2));
        show("create", () -> create(1));
        show("create again", () -> create(1));
        show("grow", () -> resize(3));
        show("shrink", () -> resize(1));
        show("listed", () -> admin.listTopics().names().get().contains(topic));
        show("replicas in sync", () -> admin.describeTopics(List.of(topic)).allTopicNames().get()
            .get(topic).partitions().stream().map(partition -> partition.isr().size()).toList());
    }

    Object create(int replicas) throws Exception {
        var wanted = new NewTopic(topic, 2, (short) replicas).configs(Map.of("retention.ms", "-1"));
        return admin.createTopics(List.of(wanted)).all().get();
    }

    Object resize(int partitions) throws Exception {
        return admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
    }

    void configs() throws Exception {
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        for (String value : List.of("many", "4096")) {
            var change = new AlterConfigOp(new ConfigEntry("max.message.bytes", value), AlterConfigOp.OpType.SET);
            show("set " + value, () -> admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get());
        }
        var config = admin.describeConfigs(List.of(resource)).all().get().get(resource);
        for (String name : List.of("max.message.bytes", "cleanup.policy"))
            show(name, () -> config.get(name).value() + " " + config.get(name).source());
    }

    void offsets() throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "compression.type", "lz4");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (long time : new long[] {1000, 2000, 5000, 3000})
                producer.send(new ProducerRecord<>(topic, 0, time, "key", "value"));
        }
        show("latest", () -> offset(OffsetSpec.latest()));
        show("at 1500", () -> offset(OffsetSpec.forTimestamp(1500)));
        show("newest", () -> offset(OffsetSpec.maxTimestamp()));
        show("trim", () -> admin.deleteRecords(Map.of(first(), RecordsToDelete.beforeOffset(1))).all().get());
        show("earliest", () -> offset(OffsetSpec.earliest()));
    }

    TopicPartition first() {
        return new TopicPartition(topic, 0);
    }

    long offset(OffsetSpec spec) throws Exception {
        return admin.listOffsets(Map.of(first(), spec)).partitionResult(first()).get().offset();
    }

    void groups() throws Exception {
        try (var one = member(); var two = member()) {
            while (one.assignment().isEmpty()) one.poll(Duration.ofMillis(20));
            while (two.assignment().isEmpty()) {
                one.poll(Duration.ofMillis(20));
                two.poll(Duration.ofMillis(20));
            }
            var found = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
            show("group", () -> found.state() + " " + found.partitionAssignor());
            show("shares", () -> found.members().stream()
                .map(member -> member.assignment().topicPartitions().size()).sorted().toList());
            show("delete busy group", () -> admin.deleteConsumerGroups(List.of(group)).all().get());
        }
        var position = Map.of(first(), new OffsetAndMetadata(2));
        show("move", () -> admin.alterConsumerGroupOffsets(group, position).all().get());
        show("committed", () -> admin.listConsumerGroupOffsets(group)
            .partitionsToOffsetAndMetadata().get().get(first()).offset());
        show("delete group", () -> admin.deleteConsumerGroups(List.of(group)).all().get());
    }

    KafkaConsumer<String, String> member() {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, "group.id", group,
            "heartbeat.interval.ms", 100, "fetch.max.wait.ms", 50,
            "partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of(topic));
        return consumer;
    }

    static void show(String step, Callable<Object> call) throws Exception {
        Object answer;
        try {
            answer = Objects.requireNonNullElse(call.call(), "done");
        } catch (ExecutionException refusal) {
            answer = refusal.getCause().getClass().getSimpleName();
        }
        System.out.println(step + ": " + answer);
    }
}
