/* One round of measuring: write to a fresh scratch topic, read it back, remove it. */
#pragma once

#include "tools/measure/payloads.h"
#include "tools/measure/run.h"
#include "tools/size/scratch.h"

typedef struct {
    const kt_config *config;
    kt_payloads *payloads;
    kt_extent limit; /* bytes and ms, for the writing */
} kt_round_plan;

typedef struct {
    kt_traffic steady;
    bool client_busy;
} kt_round_side;

typedef struct {
    kt_round_side producer;
    kt_round_side consumer;
    int64_t written_bytes;
} kt_round_result;

kt_status kt_round_run(const kt_round_plan *plan, kt_scratch *scratch, int32_t partitions,
                       kt_round_result *out, kt_error *err);
