import java.io.File;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** Prints the headers and body of each event in an Avro container file. */
public class ReadAvroFile {
    public static void main(String[] arguments) throws Exception {
        var file = new File(arguments[0]);
        try (var events = new DataFileReader<GenericRecord>(file, new GenericDatumReader<>())) {
            for (GenericRecord event : events) {
                var body = StandardCharsets.UTF_8.decode((ByteBuffer) event.get("body"));
                System.out.println(event.get("headers") + " " + body);
            }
        }
    }
}
