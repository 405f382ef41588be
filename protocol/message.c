#include "protocol/message.h"

#include "base/error.h"
#include "protocol/schema.h"

/* For the structs and strings of one message. A Fetch of 400,000 partitions fits. */
#define REQUEST_MEMORY_LIMIT ((size_t)16 << 20)
#define RESPONSE_MEMORY_LIMIT ((size_t)256 << 20)

/* A flexible header ends in tagged fields, of which none is defined. */
static const kt_schema header_tags = {0};

typedef struct {
    const kt_api *api;
    const kt_schema *schema;
    const char *direction;
    size_t memory_limit;
    kt_encoding body;
    kt_encoding header;
} layout;

static bool find_request(const kt_request_header *header, layout *out)
{
    const kt_api *api = kt_api_find(header->api_key);
    if (!api || !kt_api_has_version(api, header->api_version))
        return false;
    kt_encoding encoding = {header->api_version, header->api_version >= api->first_flexible};
    *out = (layout){api, api->request, "request", REQUEST_MEMORY_LIMIT, encoding, encoding};
    return true;
}

static bool find_response(const kt_request_header *header, layout *out)
{
    if (!find_request(header, out))
        return false;
    out->schema = out->api->response;
    out->direction = "response";
    out->memory_limit = RESPONSE_MEMORY_LIMIT;
    /* A client has to read this one before it knows which versions the broker has. */
    if (header->api_key == KT_API_API_VERSIONS)
        out->header.flexible = false;
    return true;
}

static kt_status fail_unsupported(const kt_request_header *header, kt_error *err)
{
    const kt_api *api = kt_api_find(header->api_key);
    if (!api)
        return kt_fail(err, KT_EUNSUPPORTED, "API key %d is not supported", header->api_key);
    return kt_fail(err, KT_EUNSUPPORTED, "%s version %d is not supported, only %d to %d", api->name,
                   header->api_version, api->min_version, api->max_version);
}

static kt_status name_message(const layout *message, kt_status rc, kt_error *err)
{
    if (rc == KT_OK)
        return rc;
    return kt_wrap(err, rc, "%s v%d %s", message->api->name, message->body.version,
                   message->direction);
}

/* Bytes after the last field are ignored, as by Kafka: some librdkafka releases send a few. */
static kt_status read_body(const layout *message, kt_reader *frame, kt_arena *arena, void **body,
                           kt_error *err)
{
    kt_schema_read(&header_tags, message->header, frame, arena, 0, NULL);
    void *object = kt_reader_alloc(frame, arena, 1, message->schema->size, "the body");
    if (object)
        kt_schema_read(message->schema, message->body, frame, arena, message->memory_limit, object);
    if (!frame->failed)
        *body = object;
    return name_message(message, kt_reader_check(frame, err), err);
}

/* Finishes the frame whose size field is at `start`. */
static kt_status write_body(const layout *message, kt_writer *out, size_t start, const void *body,
                            kt_error *err)
{
    size_t earlier_gaps = out->gap_bytes;
    kt_schema_write(&header_tags, message->header, out, NULL);
    kt_schema_write(message->schema, message->body, out, body);

    size_t size = out->len - start - sizeof(int32_t) + (out->gap_bytes - earlier_gaps);
    if (size > INT32_MAX)
        kt_writer_fail(out, "the frame is over 2147483647 bytes");
    kt_writer_patch_u32(out, start, (uint32_t)size);
    return name_message(message, kt_writer_check(out, err), err);
}

static size_t begin_frame(kt_writer *out)
{
    size_t start = out->len;
    kt_write_i32(out, 0);
    return start;
}

void *kt_message_new(kt_arena *arena, const kt_schema *schema)
{
    void *message = kt_arena_alloc(arena, 1, schema->size);
    if (message)
        kt_schema_set_defaults(schema, message);
    return message;
}

kt_status kt_request_header_read(kt_reader *frame, kt_arena *arena, kt_request_header *header,
                                 kt_error *err)
{
    header->api_key = kt_read_i16(frame, "api_key");
    header->api_version = kt_read_i16(frame, "api_version");
    header->correlation_id = kt_read_i32(frame, "correlation_id");
    header->client_id = kt_read_string(frame, arena, "client_id");
    kt_status rc = kt_reader_check(frame, err);
    return rc == KT_OK ? rc : kt_wrap(err, rc, "request header");
}

kt_status kt_request_body_read(kt_reader *frame, const kt_request_header *header, kt_arena *arena,
                               void **body, kt_error *err)
{
    layout message;
    *body = NULL;
    if (!find_request(header, &message))
        return fail_unsupported(header, err);
    return read_body(&message, frame, arena, body, err);
}

kt_status kt_request_write(kt_writer *out, const kt_request_header *header, const void *body,
                           kt_error *err)
{
    layout message;
    if (!find_request(header, &message))
        return fail_unsupported(header, err);
    size_t start = begin_frame(out);
    kt_write_i16(out, header->api_key);
    kt_write_i16(out, header->api_version);
    kt_write_i32(out, header->correlation_id);
    kt_write_string(out, header->client_id);
    return write_body(&message, out, start, body, err);
}

kt_status kt_response_write(kt_writer *out, const kt_request_header *request, const void *body,
                            kt_error *err)
{
    layout message;
    if (!find_response(request, &message))
        return fail_unsupported(request, err);
    size_t start = begin_frame(out);
    kt_write_i32(out, request->correlation_id);
    return write_body(&message, out, start, body, err);
}

kt_status kt_response_read(kt_reader *frame, const kt_request_header *request, kt_arena *arena,
                           void **body, kt_error *err)
{
    layout message;
    *body = NULL;
    if (!find_response(request, &message))
        return fail_unsupported(request, err);
    if (kt_read_i32(frame, "correlation_id") != request->correlation_id)
        kt_reader_fail(frame, "correlation_id", "is not the request's");
    return read_body(&message, frame, arena, body, err);
}
