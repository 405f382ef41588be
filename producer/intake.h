/* Taking a caller's record: its layout, its validity and its size. */
#pragma once

#include "producer/engine.h"

/*
 * Copies the caller's struct, of whichever version, and checks it. Headers of another version are
 * converted into `*converted`, which the caller frees; it is NULL otherwise, and on failure.
 */
kt_status kt_intake_read(const void *theirs, size_t their_size, kt_record *record,
                         kt_header **converted, kt_error *err);

/* What records are weighed by. */
typedef struct {
    int64_t limit; /* on a batch of one record */
    const char *limit_name;
    uint32_t record_overhead;
    uint32_t header_overhead;
} kt_scale;

kt_scale kt_intake_scale(const kt_settings *settings, const kt_engine_type *engine);

/* Applies Java's size limits, and fills in the ticket's lengths, tag and charge. */
kt_status kt_intake_weigh(const kt_scale *scale, kt_parcel *parcel, kt_error *err);

/* Java's upper bound on what a batch of one record adds: the batch header and the record's own. */
enum {
    KT_BATCH_OF_ONE_OVERHEAD = 61 + 21
};

/* The bytes, and the zigzag varint that gives their length. */
static inline uint64_t kt_intake_field_size(uint64_t len)
{
    uint64_t size = len + 1;
    for (uint64_t rest = len >> 6; rest; rest >>= 7)
        size++;
    return size;
}

static inline void kt_intake_fill_ticket(kt_ticket *ticket, const kt_record *record,
                                         uint64_t charge)
{
    ticket->charge = charge < UINT32_MAX ? (uint32_t)charge : UINT32_MAX;
    ticket->key_len = record->key.data ? (int32_t)record->key.len : -1;
    ticket->value_len = record->value.data ? (int32_t)record->value.len : -1;
    ticket->tag = record->tag;
}

static inline bool kt_intake_bytes_valid(kt_bytes bytes)
{
    return bytes.len <= (bytes.data ? INT32_MAX : 0);
}

static inline bool kt_intake_optional_valid(int64_t value, bool flagged)
{
    return flagged ? value >= 0 : value == 0;
}

/*
 * Reads and weighs in one step a valid record of our version without headers. False for any other,
 * which the two calls above then take or explain.
 */
static inline bool kt_intake_simple(const kt_scale *scale, const void *theirs, size_t their_size,
                                    kt_parcel *parcel)
{
    const kt_record *record = theirs;
    if (their_size != sizeof *record || !record->topic || record->header_count ||
        record->flags & ~(KT_RECORD_PARTITION | KT_RECORD_TIMESTAMP) ||
        !kt_intake_optional_valid(record->partition, record->flags & KT_RECORD_PARTITION) ||
        !kt_intake_optional_valid(record->timestamp_ms, record->flags & KT_RECORD_TIMESTAMP) ||
        !kt_intake_bytes_valid(record->key) || !kt_intake_bytes_valid(record->value))
        return false;
    uint64_t body = kt_intake_field_size(record->key.len) +
                    kt_intake_field_size(record->value.len) + kt_intake_field_size(0);
    if (body + KT_BATCH_OF_ONE_OVERHEAD > (uint64_t)scale->limit)
        return false;
    parcel->record = *record;
    kt_intake_fill_ticket(&parcel->ticket, record, body + scale->record_overhead);
    return true;
}
