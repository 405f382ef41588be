/* What a broker checks, and changes, in the records that a Produce request has for a partition. */
#pragma once

#include "protocol/record.h"

/* Only so many bad records are named, so that an answer stays small. */
#define KT_RECORD_ERRORS_MAX 100

typedef struct {
    int16_t produce_version;
    int32_t max_message_bytes;
    int32_t segment_bytes;
    bool compacted;  /* every record needs a key */
    bool recompress; /* compression.type is not "producer", but `codec` */
    kt_codec codec;
    bool append_time; /* message.timestamp.type is LogAppendTime */
    int64_t now_ms;
    int64_t timestamp_before_max_ms; /* INT64_MAX for no limit */
    int64_t timestamp_after_max_ms;
    const char *topic; /* for messages */
    int32_t partition;
} kt_batch_rules;

typedef struct {
    int32_t index;
    const char *message;
} kt_record_error;

/* Starts zeroed; for one thread. The results last until the next kt_batch_validate. */
typedef struct {
    /* After success: the batch to append, either the caller's bytes or a recompressed copy. */
    uint8_t *data;
    kt_batch batch;

    /* After a refusal. */
    kt_error error;
    kt_record_error record_errors[KT_RECORD_ERRORS_MAX];
    size_t record_error_count;

    kt_codecs codecs; /* free for other uses between calls */
    kt_buffer rewritten;
    kt_buffer messages;
} kt_batch_validator;

/*
 * Returns Kafka's error code, or 0. Corrects the header at `data` in place (the greatest timestamp,
 * the append time), leaving only kt_batch_stamp to do. Producer sequences are not checked here.
 */
int16_t kt_batch_validate(kt_batch_validator *validator, const kt_batch_rules *rules, void *data,
                          size_t len);

void kt_batch_validator_free(kt_batch_validator *validator);
