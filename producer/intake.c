#include "producer/intake.h"

#include "base/error.h"
#include "base/sized.h"

#include <inttypes.h>
#include <stdlib.h>

static kt_status check_bytes(kt_bytes bytes, const char *what, kt_error *err)
{
    if (!bytes.data && bytes.len)
        return kt_fail(err, KT_EINVAL, "the record's %s is NULL but has a length", what);
    if (bytes.len > INT32_MAX)
        return kt_fail(err, KT_ETOOLARGE, "the record's %s is over Kafka's limit of 2 GiB", what);
    return KT_OK;
}

static kt_status check_optional(int64_t value, bool flagged, const char *member, const char *flag,
                                kt_error *err)
{
    if (value < 0)
        return kt_fail(err, KT_EINVAL, "the record's %s is negative: %" PRId64, member, value);
    if (value && !flagged)
        return kt_fail(err, KT_EINVAL, "the record sets %s, but its flags lack %s", member, flag);
    return KT_OK;
}

static kt_status check_members(const kt_record *record, kt_error *err)
{
    kt_status rc;
    if (!record->topic)
        return kt_fail(err, KT_EINVAL, "the record has no topic");
    if (record->flags & ~(KT_RECORD_PARTITION | KT_RECORD_TIMESTAMP))
        return kt_fail(err, KT_EINVAL, "the record has unknown flags: 0x%" PRIx32, record->flags);
    if ((rc = check_optional(record->partition, record->flags & KT_RECORD_PARTITION, "partition",
                             "KT_RECORD_PARTITION", err)) != KT_OK ||
        (rc = check_optional(record->timestamp_ms, record->flags & KT_RECORD_TIMESTAMP,
                             "timestamp_ms", "KT_RECORD_TIMESTAMP", err)) != KT_OK ||
        (rc = check_bytes(record->key, "key", err)) != KT_OK)
        return rc;
    return check_bytes(record->value, "value", err);
}

static kt_status convert_headers(kt_record *record, kt_header **converted, kt_error *err)
{
    kt_header *headers = *converted = calloc(record->header_count, sizeof *headers);
    if (!headers)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < record->header_count; i++) {
        const char *theirs = (const char *)record->headers + i * record->header_size;
        kt_status rc = kt_sized_copy(&headers[i], sizeof *headers, theirs, record->header_size,
                                     KT_SIZE_THROUGH(kt_header, value), "kt_header", err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "the record's header_size");
    }
    record->headers = headers;
    record->header_size = sizeof *headers;
    return KT_OK;
}

static kt_status read_headers(kt_record *record, kt_header **converted, kt_error *err)
{
    if (!record->headers)
        return kt_fail(err, KT_EINVAL, "the record has a header_count but no headers");
    kt_status rc = KT_OK;
    if (record->header_size != sizeof(kt_header))
        rc = convert_headers(record, converted, err);
    for (size_t i = 0; rc == KT_OK && i < record->header_count; i++) {
        if (record->headers[i].name)
            rc = check_bytes(record->headers[i].value, "header value", err);
        else
            rc = kt_fail(err, KT_EINVAL, "the record's header %zu has no name", i);
    }
    if (rc != KT_OK) {
        free(*converted);
        *converted = NULL;
    }
    return rc;
}

kt_status kt_intake_read(const void *theirs, size_t their_size, kt_record *record,
                         kt_header **converted, kt_error *err)
{
    kt_status rc = KT_OK;
    *converted = NULL;
    if (their_size == sizeof *record)
        memcpy(record, theirs, sizeof *record);
    else
        rc = kt_sized_copy(record, sizeof *record, theirs, their_size,
                           KT_SIZE_THROUGH(kt_record, tag), "kt_record", err);
    if (rc == KT_OK)
        rc = check_members(record, err);
    if (rc == KT_OK && record->header_count)
        rc = read_headers(record, converted, err);
    return rc;
}

kt_scale kt_intake_scale(const kt_settings *settings, const kt_engine_type *engine)
{
    int64_t request = settings->producer.max_request_size;
    int64_t memory = settings->producer.buffer_memory;
    return (kt_scale){
        .limit = request <= memory ? request : memory,
        .limit_name = request <= memory ? "max.request.size" : "buffer.memory",
        .record_overhead = engine->record_overhead,
        .header_overhead = engine->header_overhead,
    };
}

kt_status kt_intake_weigh(const kt_scale *scale, kt_parcel *parcel, kt_error *err)
{
    const kt_record *record = &parcel->record;
    uint64_t body = kt_intake_field_size(record->key.len) +
                    kt_intake_field_size(record->value.len) +
                    kt_intake_field_size(record->header_count) - record->header_count;
    for (size_t i = 0; i < record->header_count; i++) {
        const kt_header *header = &record->headers[i];
        body +=
            kt_intake_field_size(strlen(header->name)) + kt_intake_field_size(header->value.len);
    }
    if (body + KT_BATCH_OF_ONE_OVERHEAD > (uint64_t)scale->limit)
        return kt_fail(err, KT_ETOOLARGE,
                       "the record is %" PRIu64 " bytes when serialized, more than %s (%" PRId64
                       ")",
                       body + KT_BATCH_OF_ONE_OVERHEAD, scale->limit_name, scale->limit);

    uint64_t overhead =
        scale->record_overhead + (uint64_t)record->header_count * scale->header_overhead;
    kt_intake_fill_ticket(&parcel->ticket, record, body + overhead);
    return KT_OK;
}
