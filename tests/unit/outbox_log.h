/* A partition as its brokers keep it, with Kafka's sequence rules, and the audit of the reports. */
#pragma once

#include "broker/partition/sequences.h"
#include "outbox_rig.h"

typedef struct {
    record_range records;
    int64_t offset; /* never reused, even in a later era */
    int era;
} log_entry;

typedef struct {
    log_entry entries[RIG_MAX_REPORTS];
    size_t count;
    int64_t end_offset;
    int era; /* how often the log has been emptied */
    kt_sequences sequences;
    size_t population;
    int32_t max_records;    /* stands for max.message.bytes */
    bool refuses_strangers; /* before Kafka 2.5: UNKNOWN_PRODUCER_ID, but for sequence 0 */
    int duplicates;
} model_log;

kt_produce_response_partition log_append(model_log *log, const wire_batch *batch);

/* The topic is deleted and made again, or retention takes everything. */
void log_empty(model_log *log);

bool log_holds(const model_log *log, record_range records);

/* The promise that the rig's reports break, or NULL. */
const char *log_audit(const model_log *log, bool idempotent);
