/* A record on its way to Kafka, and the report of what became of it. */
#ifndef KT_RECORD_H
#define KT_RECORD_H

#include <kt/common.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NULL `data` is Kafka's null, which differs from empty: {"", 0}. */
typedef struct kt_bytes {
    const void *data;
    size_t len;
} kt_bytes;

/* The bytes of a C string, without its terminator; null for NULL. */
static inline kt_bytes kt_text(const char *text)
{
    kt_bytes bytes = {text, text ? strlen(text) : 0};
    return bytes;
}

typedef struct kt_header {
    const char *name;
    kt_bytes value;
} kt_header;

/* Bits of kt_record.flags. */
#define KT_RECORD_PARTITION 0x1u /* `partition` is set, and the partitioner is skipped */
#define KT_RECORD_TIMESTAMP 0x2u /* `timestamp_ms` is set; otherwise it is the time of sending */

/* Zero it, then fill in what is needed. Only `topic` is required. */
typedef struct kt_record {
    const char *topic;
    kt_bytes key;
    kt_bytes value;
    const kt_header *headers;
    size_t header_count;
    size_t header_size; /* sizeof(kt_header), when there are headers */
    int64_t timestamp_ms;
    int32_t partition;
    uint32_t flags; /* a nonzero partition or timestamp without its flag is KT_EINVAL */
    void *tag;      /* the caller's own; comes back in the report */
} kt_record;

typedef enum kt_outcome {
    KT_NOT_WRITTEN = 0,   /* sending it again cannot duplicate it */
    KT_MAYBE_WRITTEN = 1, /* no answer settled it: a failure in flight, or any acks=0 send */
    KT_WRITTEN = 2
} kt_outcome;

/* Owned by the library, which may append members. Valid during the callback that is given it. */
typedef struct kt_report {
    kt_status status;
    kt_outcome outcome;
    const char *message; /* why it failed; "" on success */
    const char *topic;
    int64_t offset;       /* -1 on failure, under acks=0, or if no reply gave it */
    int64_t timestamp_ms; /* -1 on failure */
    int64_t key_len;      /* -1 for null, and on failure */
    int64_t value_len;    /* likewise */
    void *tag;
    int32_t partition; /* -1 if it failed before one was chosen */
} kt_report;

#ifdef __cplusplus
}
#endif

#endif
