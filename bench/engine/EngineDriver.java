import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's own producer as a contender. ktbench/engine/drivers.py describes the dialogue. */
public final class EngineDriver implements Callback {
    private static final int RUN_LEN = 200;
    private static final int PROPERTIES = 10;

    private final KafkaProducer<byte[], byte[]> producer;
    private final String topic;
    private final byte[][] keys;
    private final byte[][] values;
    private final int threads;
    private long acknowledged; // Written by the producer's one thread, and read after a flush.

    private EngineDriver(String[] job, byte[] pool) {
        Properties properties = new Properties();
        properties.put("bootstrap.servers", job[1]);
        for (int i = PROPERTIES; i < job.length; i += 2) {
            properties.put(job[i], job[i + 1]);
        }
        topic = job[2];
        threads = Integer.parseInt(job[6]);
        int size = Integer.parseInt(job[4]);
        values = new byte[pool.length / size / RUN_LEN * RUN_LEN][];
        keys = new byte[values.length][];
        for (int i = 0; i < values.length; i++) {
            values[i] = Arrays.copyOfRange(pool, i * size, (i + 1) * size);
            if (job[5].equals("1")) {
                String digits = Integer.toString(10_000_000 + i).substring(1);
                keys[i] = ("key" + digits).getBytes(StandardCharsets.US_ASCII);
            }
        }
        producer =
                new KafkaProducer<>(
                        properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    @Override
    public void onCompletion(RecordMetadata metadata, Exception failure) {
        if (failure != null) {
            die(failure);
        }
        acknowledged++;
    }

    private static void die(Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private void send(int first, int count) {
        for (int i = first; i < first + count; i++) {
            producer.send(new ProducerRecord<>(topic, keys[i], values[i]), this);
        }
    }

    private long sendUntil(long deadline, int first) {
        long sent = 0;
        do {
            send((int) ((first + sent) % values.length), RUN_LEN);
            sent += RUN_LEN;
        } while (System.nanoTime() < deadline);
        return sent;
    }

    private long flood(String milliseconds) throws InterruptedException {
        long deadline = System.nanoTime() + Long.parseLong(milliseconds) * 1_000_000;
        AtomicLong sent = new AtomicLong();
        Thread[] workers = new Thread[threads];
        for (int i = 0; i < threads; i++) {
            int first = values.length / RUN_LEN * i / threads * RUN_LEN;
            workers[i] = new Thread(() -> sent.addAndGet(sendUntil(deadline, first)));
            workers[i].start();
        }
        for (Thread worker : workers) {
            worker.join();
        }
        return sent.get();
    }

    private void flushAndTell(long sent) {
        producer.flush();
        System.out.println(sent + " " + acknowledged + " 0 0");
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> die(failure));
        byte[] pool = Files.readAllBytes(Path.of(arguments[0]));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] job = line.split(" ");
            EngineDriver driver = new EngineDriver(job, pool);
            driver.send(0, 1);
            driver.flushAndTell(1);
            for (String milliseconds : new String[] {job[8], job[9]}) {
                input.readLine();
                driver.flushAndTell(driver.flood(milliseconds));
            }
            input.readLine();
            driver.producer.close();
            System.out.println("0 0 0 0");
        }
    }
}
