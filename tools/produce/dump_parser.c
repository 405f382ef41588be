#include "tools/produce/dump_parser.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "dump/format.h"
#include "tools/common/messages.h"

#include <inttypes.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <stdlib.h>

enum {
    MAX_ESCAPE_LEN = 6, /* of one byte in a JSON string */
    HEADER_SYNTAX_LEN = 64,
    RECORD_SYNTAX_LEN = 1024,
};

typedef struct {
    kt_parser base;
    kt_replay_rules rules;
    json_t *first_topic;
    bool warned_of_topics;
} dump_parser;

/* A member that holds bytes goes by one of two names. */
typedef struct {
    const char *text;
    const char *base64;
} bytes_member;

static const bytes_member key_member = {"key", "key" KT_DUMP_BASE64};
static const bytes_member value_member = {"value", "value" KT_DUMP_BASE64};
static const bytes_member name_member = {"name", "name" KT_DUMP_BASE64};

static const char *const record_members[] = {
    "version", "topic", "partition",  "offset",       "timestamp", "timestamp_type",
    "key",     "value", "key_base64", "value_base64", "headers",   NULL,
};
static const char *const header_members[] = {"name", "value", "name_base64", "value_base64", NULL};

/* A member that was passed over would be data lost in silence. */
static kt_status check_members(json_t *object, const char *const *known, kt_error *err)
{
    if (!json_is_object(object))
        return kt_fail(err, KT_EINVAL, "not a JSON object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = json_object_iter_key(at);
        size_t i = 0;
        while (known[i] && strcmp(known[i], name) != 0)
            i++;
        if (known[i])
            continue;
        const char *nearest = kt_suggest(name, known);
        if (nearest)
            return kt_fail(err, KT_EINVAL, "unknown member \"%s\"; did you mean \"%s\"?",
                           KT_SHOW(name), nearest);
        return kt_fail(err, KT_EINVAL,
                       "unknown member \"%s\"; --json reads what kt-consume --json writes, and "
                       "without it each line is sent as it is",
                       KT_SHOW(name));
    }
    return KT_OK;
}

static kt_status check_version(const json_t *version, kt_error *err)
{
    if (!version || json_integer_value(version) == KT_DUMP_VERSION)
        return KT_OK;
    if (json_integer_value(version) > KT_DUMP_VERSION)
        return kt_fail(err, KT_EUNSUPPORTED,
                       "the dump has version %lld, and this kt-produce reads %d; use a newer one",
                       json_integer_value(version), KT_DUMP_VERSION);
    return kt_fail(err, KT_EINVAL, "\"version\" must be the number %d", KT_DUMP_VERSION);
}

/* OpenSSL is lenient about spaces and padding, and counts padding as data. False if malformed. */
static bool decode_base64(const char *text, size_t len, char *out, size_t *out_len)
{
    size_t digits =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(text + digits, "=");
    if (len % 4 != 0 || padding > 2 || digits + padding != len)
        return false;
    *out_len = len / 4 * 3 - padding;
    return EVP_DecodeBlock((unsigned char *)out, (const unsigned char *)text, (int)len) >= 0;
}

/* The bytes live in the block and are followed by a NUL. An absent member is null. */
static kt_status read_bytes(const json_t *object, bytes_member member, kt_block *block,
                            kt_bytes *out, kt_error *err)
{
    const json_t *text = json_object_get(object, member.text);
    const json_t *base64 = json_object_get(object, member.base64);
    const json_t *given = text ? text : base64;
    *out = (kt_bytes){0};
    if (text && base64)
        return kt_fail(err, KT_EINVAL, "has both \"%s\" and \"%s\"", member.text, member.base64);
    if (!given || json_is_null(given))
        return KT_OK;
    if (!json_is_string(given))
        return kt_fail(err, KT_EINVAL, "\"%s\" must be a string or null",
                       text ? member.text : member.base64);

    size_t len = json_string_length(given);
    char *copy = kt_block_alloc(block, len + 1);
    if (!copy)
        return kt_fail_nomem(err);
    if (text)
        memcpy(copy, json_string_value(text), len);
    else if (!decode_base64(json_string_value(base64), len, copy, &len))
        return kt_fail(err, KT_EINVAL, "\"%s\" is not base64 with + and / and padding",
                       member.base64);
    copy[len] = '\0';
    *out = (kt_bytes){copy, len};
    return KT_OK;
}

/* A null value deletes its key, so it has to be spelled out. */
static kt_status read_value(const json_t *object, kt_block *block, kt_bytes *out, kt_error *err)
{
    if (!json_object_get(object, value_member.text) &&
        !json_object_get(object, value_member.base64))
        return kt_fail(err, KT_EINVAL, "no \"value\"; for a null one, write \"value\":null");
    return read_bytes(object, value_member, block, out, err);
}

static kt_status read_header(json_t *object, kt_block *block, kt_header *header, kt_error *err)
{
    kt_bytes name;
    kt_status rc;
    if ((rc = check_members(object, header_members, err)) != KT_OK ||
        (rc = read_bytes(object, name_member, block, &name, err)) != KT_OK)
        return rc;
    if (!name.data)
        return kt_fail(err, KT_EINVAL, "no \"name\"");
    if (memchr(name.data, '\0', name.len))
        return kt_fail(err, KT_EINVAL, "a name with a NUL byte cannot be sent");
    header->name = name.data;
    return read_value(object, block, &header->value, err);
}

static kt_status read_headers(const json_t *list, kt_block *block, kt_record *record, kt_error *err)
{
    if (list && !json_is_null(list) && !json_is_array(list))
        return kt_fail(err, KT_EINVAL,
                       "\"headers\" must be a list such as [{\"name\":\"a\",\"value\":\"1\"}]");
    size_t count = json_array_size(list);
    if (count == 0)
        return KT_OK;
    if (count > KT_MAX_LINE_HEADERS)
        return kt_fail(err, KT_ETOOLARGE, "more than %d headers", KT_MAX_LINE_HEADERS);
    kt_header *headers = kt_block_alloc(block, count * sizeof *headers);
    if (!headers)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < count; i++) {
        kt_status rc = read_header(json_array_get(list, i), block, &headers[i], err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "header %zu", i + 1);
    }
    record->headers = headers;
    record->header_count = count;
    record->header_size = sizeof *headers;
    return KT_OK;
}

static kt_status read_timestamp(const json_t *given, kt_replay_rules rules, kt_record *record,
                                kt_error *err)
{
    if (!given || rules.timestamps == KT_TIMESTAMPS_NOW)
        return KT_OK;
    if (!json_is_integer(given) && !json_is_null(given))
        return kt_fail(err, KT_EINVAL, "\"timestamp\" must be whole milliseconds since 1970");
    int64_t timestamp_ms = json_is_null(given) ? -1 : json_integer_value(given);
    if (timestamp_ms > 0 || (timestamp_ms == 0 && rules.can_write_time_zero)) {
        record->timestamp_ms = timestamp_ms;
        record->flags |= KT_RECORD_TIMESTAMP;
        return KT_OK;
    }
    if (rules.timestamps != KT_TIMESTAMPS_KEEP)
        return KT_OK;
    return kt_fail(err, KT_EUNSUPPORTED,
                   "a timestamp %s; --timestamps keep-or-now gives such records the time of "
                   "sending",
                   timestamp_ms == 0     ? "of 0 can be kept only with --engine direct"
                   : json_is_null(given) ? "of null cannot be kept"
                                         : "before 1970 cannot be kept");
}

static kt_status read_partition(const json_t *given, kt_record *record, kt_error *err)
{
    json_int_t partition = json_integer_value(given);
    if (!json_is_integer(given) || partition < 0 || partition > INT32_MAX)
        return kt_fail(err, KT_EINVAL, "--keep-partitions needs \"partition\", a number from 0");
    record->partition = (int32_t)partition;
    record->flags |= KT_RECORD_PARTITION;
    return KT_OK;
}

static void watch_topics(dump_parser *parser, json_t *topic)
{
    if (!json_is_string(topic) || parser->warned_of_topics)
        return;
    if (!parser->first_topic) {
        parser->first_topic = json_incref(topic);
    } else if (!json_equal(topic, parser->first_topic)) {
        kt_say_warning("the dump holds several topics, such as '%s' and '%s'; all go to --topic",
                       KT_SHOW(json_string_value(parser->first_topic)),
                       KT_SHOW(json_string_value(topic)));
        parser->warned_of_topics = true;
    }
}

static kt_status read_record(dump_parser *parser, json_t *object, kt_block *block,
                             kt_record *record, kt_error *err)
{
    kt_status rc;
    if ((rc = check_version(json_object_get(object, "version"), err)) != KT_OK ||
        (rc = check_members(object, record_members, err)) != KT_OK ||
        (rc = read_bytes(object, key_member, block, &record->key, err)) != KT_OK ||
        (rc = read_value(object, block, &record->value, err)) != KT_OK ||
        (rc = read_headers(json_object_get(object, "headers"), block, record, err)) != KT_OK ||
        (rc = read_timestamp(json_object_get(object, "timestamp"), parser->rules, record, err)) !=
            KT_OK)
        return rc;
    watch_topics(parser, json_object_get(object, "topic"));
    if (!parser->rules.keep_partitions)
        return KT_OK;
    return read_partition(json_object_get(object, "partition"), record, err);
}

static kt_status parse(kt_parser *base, kt_bytes line, kt_block *block, kt_record *record,
                       kt_error *err)
{
    json_error_t problem;
    json_t *object =
        json_loadb(line.data, line.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (!object)
        return kt_fail(err, KT_EINVAL, "not one whole JSON object on one line: %s, at byte %d",
                       KT_SHOW(problem.text), problem.position);
    kt_status rc = read_record((dump_parser *)base, object, block, record, err);
    json_decref(object);
    return rc;
}

static void free_parser(kt_parser *base)
{
    dump_parser *parser = (dump_parser *)base;
    json_decref(parser->first_topic);
    free(parser);
}

kt_status kt_dump_parser_open(kt_replay_rules rules, kt_parser **out, kt_error *err)
{
    *out = NULL;
    dump_parser *parser = calloc(1, sizeof *parser);
    if (!parser)
        return kt_fail_nomem(err);
    *parser = (dump_parser){.base = {parse, free_parser}, .rules = rules};
    *out = &parser->base;
    return KT_OK;
}

size_t kt_dump_max_line_len(size_t record_size)
{
    uint64_t len = (uint64_t)record_size * MAX_ESCAPE_LEN +
                   (uint64_t)KT_MAX_LINE_HEADERS * HEADER_SYNTAX_LEN + RECORD_SYNTAX_LEN;
    return len < INT32_MAX ? (size_t)len : INT32_MAX;
}
