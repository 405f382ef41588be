import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/** Reads lines of "request|response KEY VERSION HEX" and prints each frame as Java writes it. */
public class RewriteMessages {
    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> {
            String[] words = line.split(" ");
            ApiMessageType type = ApiMessageType.fromApiKey(Short.parseShort(words[1]));
            short version = Short.parseShort(words[2]);
            ByteBuffer frame = ByteBuffer.wrap(HexFormat.of().parseHex(words[3]));
            System.out.println(words[0].equals("request")
                ? rewrite(new RequestHeaderData(), type.requestHeaderVersion(version), frame)
                    + rewrite(type.newRequest(), version, frame)
                : rewrite(new ResponseHeaderData(), type.responseHeaderVersion(version), frame)
                    + rewrite(type.newResponse(), version, frame));
        });
    }

    private static String rewrite(Message message, short version, ByteBuffer frame) {
        message.read(new ByteBufferAccessor(frame), version);
        ObjectSerializationCache cache = new ObjectSerializationCache();
        ByteBuffer out = ByteBuffer.allocate(message.size(cache, version));
        message.write(new ByteBufferAccessor(out), cache, version);
        return HexFormat.of().formatHex(out.array());
    }
}
