/* An accumulator, records to fill it with, and a check of the batches that come out. */
#pragma once

#include "producer/direct/accumulator.h"
#include "protocol/record.h"

#define RIG_CHARGE 100

typedef struct {
    kt_settings settings;
    int wake_fd;
    kt_accumulator *accumulator;
    kt_pool *pool;
    kt_codecs codecs;
    kt_buffer wire;  /* of the batch last sealed */
    kt_batch header; /* likewise */
} lane_rig;

extern const kt_route rig_route;

/* Zero members of `settings`, but for batch_size and linger_ms, get their defaults. */
void lane_rig_open(lane_rig *rig, kt_producer_settings settings);
void lane_rig_close(lane_rig *rig);

/* Seals the batch, checks its framing and checksum, and starts reading its records. */
kt_record_reader lane_rig_seal(lane_rig *rig, kt_direct_batch *batch);

/* A record of `len` bytes of text, with timestamp 1, that nobody listens to. */
kt_parcel plain_parcel(int32_t partition, size_t len);

/* Up to 200 KB that compress well, or not at all. */
kt_bytes rig_text(size_t len);
kt_bytes rig_noise(size_t len);
