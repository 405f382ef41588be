/*
 * An outbox over a lane of weightless batches. A batch is only a range of record numbers, so it may
 * hold a billion and wrap the sequence. The rig defines the lane's and the batch's functions.
 */
#pragma once

#include "producer/direct/outbox.h"

#define RIG_MAX_REPORTS 4096

typedef struct {
    int64_t first;
    int32_t count;
} record_range;

/* A batch as it was last sealed, which is what a broker would see. */
typedef struct {
    record_range records;
    int64_t producer_id;
    int16_t epoch;
    int32_t sequence;
} wire_batch;

typedef struct {
    record_range records;
    kt_error error;
    kt_error last_record_error;
    kt_outcome outcome;
    int64_t offset;
} batch_report;

typedef struct {
    kt_settings settings;
    kt_outbox_rules rules;
    kt_lane lane;
    kt_outbox *outbox;
    int64_t now;
    bool out_of_memory; /* for seals and splits */

    kt_direct_batch *queued;
    int64_t records_sent;
    int64_t records_reported; /* each report must begin here */
    batch_report *reports;
    size_t report_count;
    size_t settled_count;
    int splits;
} outbox_rig;

extern outbox_rig rig;

/* Java's defaults, and producer id 1000. */
void rig_open(void);
/* Fails unless every record has been reported and settled. */
void rig_close(void);

void rig_send(int32_t count);
wire_batch rig_wire(const kt_direct_batch *batch);
