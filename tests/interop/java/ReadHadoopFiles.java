import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Reads every file under the given URIs with Hadoop's and Avro's readers. It prints "file PATH",
 * then "format WORDS", then "record KEY BASE64" for each record or "bytes BASE64", all with tabs.
 */
public class ReadHadoopFiles {
    static final Configuration CONF = new Configuration();

    public static void main(String[] arguments) throws Exception {
        for (String argument : arguments) {
            var root = new Path(argument);
            for (var files = root.getFileSystem(CONF).listFiles(root, true); files.hasNext(); ) {
                read(files.next().getPath());
            }
        }
    }

    static void read(Path path) throws Exception {
        System.out.println("file\t" + path.toUri().getPath());
        try (var raw = new BufferedInputStream(path.getFileSystem(CONF).open(path))) {
            if (startsWith(raw, "SEQ")) {
                readSequence(path);
                return;
            }
            var plain = new BufferedInputStream(expand(path, raw));
            if (startsWith(plain, "Obj")) {
                readAvro(plain);
            } else {
                System.out.println("bytes\t" + encode(ByteBuffer.wrap(plain.readAllBytes())));
            }
        }
    }

    static InputStream expand(Path path, InputStream raw) throws Exception {
        if (path.getName().endsWith(".zst")) {
            return new ZstdInputStream(raw); // Hadoop's needs a native library that no jar has.
        }
        var codec = new CompressionCodecFactory(CONF).getCodec(path);
        return codec == null ? raw : codec.createInputStream(raw);
    }

    static void readSequence(Path path) throws Exception {
        try (var reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path))) {
            var codec = reader.getCompressionCodec();
            System.out.println("format\t" + reader.getValueClassName() + " "
                + reader.getCompressionType() + (codec == null ? "" : " " + codec.getClass()));
            var key = new LongWritable();
            var value = (BinaryComparable) reader.getValueClass().getConstructor().newInstance();
            while (reader.next(key, (Writable) value)) {
                var body = ByteBuffer.wrap(value.getBytes(), 0, value.getLength());
                System.out.println("record\t" + key + "\t" + encode(body));
            }
        }
    }

    static void readAvro(InputStream in) throws Exception {
        try (var events = new DataFileStream<GenericRecord>(in, new GenericDatumReader<>())) {
            String codec = events.getMetaString("avro.codec");
            System.out.println("format\t" + codec + " " + events.getSchema());
            for (GenericRecord event : events) {
                var headers = new TreeMap<Object, Object>((Map<?, ?>) event.get("headers"));
                var body = (ByteBuffer) event.get("body");
                System.out.println("record\t" + headers + "\t" + encode(body));
            }
        }
    }

    static boolean startsWith(InputStream in, String magic) throws Exception {
        in.mark(magic.length());
        var start = new String(in.readNBytes(magic.length()), "ISO-8859-1");
        in.reset();
        return start.equals(magic);
    }

    static String encode(ByteBuffer bytes) {
        return new String(Base64.getEncoder().encode(bytes).array());
    }
}
