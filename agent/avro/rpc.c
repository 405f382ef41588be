#include "agent/avro/rpc.h"

#include "base/error.h"

#include <string.h>

enum {
    HASH_BYTES = 16,
    ABSENT = 0, /* the branches of a union with null */
    PRESENT = 1,
    END = 0, /* of an array or a map */
};

static const char protocol[] =
    "{\"protocol\":\"AvroSourceProtocol\",\"namespace\":\"org.apache.flume.source.avro\","
    "\"types\":[{\"type\":\"enum\",\"name\":\"Status\",\"symbols\":[\"OK\",\"FAILED\",\"UNKNOWN\"]}"
    ",{\"type\":\"record\",\"name\":\"AvroFlumeEvent\",\"fields\":["
    "{\"name\":\"headers\",\"type\":{\"type\":\"map\",\"values\":\"string\"}},"
    "{\"name\":\"body\",\"type\":\"bytes\"}]}],\"messages\":{"
    "\"append\":{\"request\":[{\"name\":\"event\",\"type\":\"AvroFlumeEvent\"}],"
    "\"response\":\"Status\"},"
    "\"appendBatch\":{\"request\":[{\"name\":\"events\","
    "\"type\":{\"type\":\"array\",\"items\":\"AvroFlumeEvent\"}}],\"response\":\"Status\"}}}";

/* The MD5 of that text, and of Flume's, which differs only by a comment. */
static const uint8_t our_hash[HASH_BYTES] = {0x30, 0xda, 0x54, 0x05, 0x9d, 0xf7, 0x2d, 0x95,
                                             0x84, 0xb8, 0x67, 0xd5, 0x20, 0x2e, 0x20, 0x69};
static const uint8_t flume_hash[HASH_BYTES] = {0x86, 0xaa, 0xda, 0xe2, 0xc4, 0x54, 0x74, 0xc0,
                                               0xfe, 0x93, 0xff, 0xd0, 0xf2, 0x35, 0x0a, 0x65};

static const char in_order_key[] = "kt.inOrder";

static bool read_presence(kt_reader *reader, const char *field)
{
    return kt_avro_read_index(reader, 2, field) == PRESENT;
}

static bool read_known_hash(kt_reader *reader, const char *field)
{
    const uint8_t *hash = kt_read_raw(reader, HASH_BYTES, field);
    return hash &&
           (memcmp(hash, flume_hash, HASH_BYTES) == 0 || memcmp(hash, our_hash, HASH_BYTES) == 0);
}

/* Returns whether it has in_order_key. */
static bool read_handshake_metadata(kt_reader *reader)
{
    const char *field = "the handshake's metadata";
    if (!read_presence(reader, field))
        return false;
    bool in_order = false;
    for (size_t count; (count = kt_avro_read_block(reader, field)) > 0;) {
        for (; count > 0 && !reader->failed; count--) {
            in_order |= kt_span_is(kt_avro_read_bytes(reader, field), in_order_key);
            (void)kt_avro_read_bytes(reader, field);
        }
    }
    return in_order;
}

static void put_handshake_metadata(kt_buffer *out, bool in_order)
{
    kt_avro_put_long(out, in_order ? PRESENT : ABSENT);
    if (!in_order)
        return;
    kt_avro_put_long(out, 1);
    kt_avro_put_bytes(out, kt_span_of(in_order_key));
    kt_avro_put_bytes(out, kt_span_of(""));
    kt_avro_put_long(out, END);
}

static kt_status check(const kt_reader *reader, const char *what, kt_error *err)
{
    kt_status rc = kt_reader_check(reader, err);
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "malformed Avro %s", what);
}

static void put_call_head(kt_buffer *out, const char *name)
{
    kt_avro_put_long(out, END); /* metadata */
    kt_avro_put_bytes(out, kt_span_of(name));
}

void kt_avro_put_hello(kt_buffer *out)
{
    kt_buffer_append(out, our_hash, HASH_BYTES);
    kt_avro_put_long(out, PRESENT);
    kt_avro_put_bytes(out, kt_span_of(protocol));
    kt_buffer_append(out, flume_hash, HASH_BYTES);
    put_handshake_metadata(out, true);
    put_call_head(out, "");
}

kt_status kt_avro_read_welcome(kt_span message, bool *in_order, kt_error *err)
{
    kt_reader reader = kt_reader_of(message.at, message.len);
    int match = kt_avro_read_index(&reader, KT_AVRO_NO_HANDSHAKE, "the match");
    if (read_presence(&reader, "the server's protocol"))
        (void)kt_avro_read_bytes(&reader, "the server's protocol");
    if (read_presence(&reader, "the server's hash"))
        (void)kt_read_raw(&reader, HASH_BYTES, "the server's hash");
    *in_order = read_handshake_metadata(&reader);
    if (!reader.failed && match == KT_AVRO_MATCH_NONE)
        return kt_fail(err, KT_EUNSUPPORTED, "the peer does not accept Flume's Avro protocol");
    return check(&reader, "handshake", err);
}

void kt_avro_put_batch(kt_buffer *out, const kt_event *events, size_t count)
{
    put_call_head(out, "appendBatch");
    if (count)
        kt_avro_put_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        kt_avro_put_event(out, &events[i]);
    kt_avro_put_long(out, END);
}

kt_status kt_avro_read_reply(kt_span message, kt_error *err)
{
    kt_reader reader = kt_reader_of(message.at, message.len);
    (void)kt_avro_skip_map(&reader, "the metadata");
    if (kt_read_bool(&reader, "the error flag")) {
        (void)kt_avro_read_index(&reader, 1, "the kind of error");
        kt_span text = kt_avro_read_bytes(&reader, "the error");
        if (!reader.failed)
            return kt_fail(err, KT_EREJECTED, "the peer reports an error: %s", kt_show(text).text);
    }
    int status = kt_avro_read_index(&reader, KT_AVRO_UNKNOWN + 1, "the status");
    if (status == KT_AVRO_FAILED)
        return kt_fail(err, KT_EREJECTED,
                       "the peer refused a batch: its channel is full, or has a "
                       "transactionCapacity below the batch size");
    if (status == KT_AVRO_UNKNOWN)
        return kt_fail(err, KT_EREJECTED, "the peer does not know whether it stored a batch");
    return check(&reader, "reply", err);
}

/* A client's own text is taken on trust: its calls still have to parse as Flume's. */
static kt_avro_match read_handshake(kt_reader *reader, bool *asks_for_order)
{
    bool client_known = read_known_hash(reader, "the client's hash");
    if (read_presence(reader, "the client's protocol")) {
        (void)kt_avro_read_bytes(reader, "the client's protocol");
        client_known = true;
    }
    bool server_known = read_known_hash(reader, "the server's hash");
    *asks_for_order = read_handshake_metadata(reader);
    if (!client_known)
        return KT_AVRO_MATCH_NONE;
    return server_known ? KT_AVRO_MATCH_BOTH : KT_AVRO_MATCH_CLIENT;
}

static kt_avro_method method_named(kt_span name)
{
    if (kt_span_is(name, "appendBatch"))
        return KT_AVRO_APPEND_BATCH;
    if (kt_span_is(name, "append"))
        return KT_AVRO_APPEND;
    return name.len ? KT_AVRO_OTHER : KT_AVRO_PING;
}

/* False if there are more than `most`. */
static bool read_batch(kt_avro_decoder *decoder, kt_reader *reader, size_t most)
{
    for (size_t count; (count = kt_avro_read_block(reader, "the batch")) > 0; most -= count) {
        if (count > most)
            return false;
        for (size_t i = 0; i < count && !reader->failed; i++)
            kt_avro_read_event(decoder, reader);
    }
    return true;
}

kt_status kt_avro_read_call(kt_span message, bool *greeted, kt_chunk *chunk, size_t most,
                            kt_avro_call *call, kt_error *err)
{
    kt_reader reader = kt_reader_of(message.at, message.len);
    *call = (kt_avro_call){.match = KT_AVRO_NO_HANDSHAKE};
    if (!*greeted)
        call->match = read_handshake(&reader, &call->asks_for_order);
    if (reader.failed || call->match == KT_AVRO_MATCH_NONE)
        return check(&reader, "handshake", err);
    *greeted = true;

    (void)kt_avro_skip_map(&reader, "the metadata");

    call->method = method_named(kt_avro_read_bytes(&reader, "the name of the message"));
    kt_avro_decoder decoder = {.chunk = chunk};
    if (call->method == KT_AVRO_APPEND)
        kt_avro_read_event(&decoder, &reader);
    else if (call->method == KT_AVRO_APPEND_BATCH)
        call->too_many = !read_batch(&decoder, &reader, most);
    /* Acknowledging a call with bytes left over could lose events in silence. */
    if (reader.left && call->method != KT_AVRO_OTHER && !call->too_many)
        kt_reader_fail(&reader, "the message", "goes on after its end");
    return check(&reader, "call", err);
}

static void put_handshake_reply(kt_buffer *out, const kt_avro_call *call)
{
    kt_avro_put_long(out, call->match);
    if (call->match == KT_AVRO_MATCH_BOTH) {
        kt_avro_put_long(out, ABSENT);
        kt_avro_put_long(out, ABSENT);
    } else {
        kt_avro_put_long(out, PRESENT);
        kt_avro_put_bytes(out, kt_span_of(protocol));
        kt_avro_put_long(out, PRESENT);
        kt_buffer_append(out, our_hash, HASH_BYTES);
    }
    put_handshake_metadata(out, call->asks_for_order);
}

void kt_avro_put_reply(kt_buffer *out, const kt_avro_call *call, kt_avro_status status)
{
    if (call->match != KT_AVRO_NO_HANDSHAKE)
        put_handshake_reply(out, call);
    if (call->method == KT_AVRO_PING)
        return;
    kt_avro_put_long(out, END); /* metadata */
    bool is_error = call->method == KT_AVRO_OTHER;
    kt_buffer_putc(out, (char)is_error);
    if (is_error) {
        kt_avro_put_long(out, 0); /* the only kind of error: a string */
        kt_avro_put_bytes(out, kt_span_of("no such message: there are append and appendBatch"));
    } else {
        kt_avro_put_long(out, status);
    }
}
