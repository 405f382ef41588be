/* All that kt-size found out. The text, the JSON and the page are drawn from this alone. */
#pragma once

#include "tools/size/request.h"
#include "tools/size/trial.h"

enum {
    KT_SIZE_MAX_NOTES = 12,
    KT_SIZE_NOTE_LEN = 320,
    KT_SIZE_TOP_KEYS = 5,
};

typedef enum {
    KT_SIZE_GIVEN,
    KT_SIZE_MEASURED,
    KT_SIZE_PROCESSING_TIME,
} kt_size_source;

/* Tp or Tc: what one partition carries, in the findings' unit. */
typedef struct {
    double rate;
    kt_size_source source;
    double median, lowest, highest; /* of the repeats; 0 without any */
} kt_size_side;

/* From the minimum to the recommendation, a step at a time. */
typedef struct {
    double quotient; /* target / min(Tp, Tc) */
    bool consumer_limits;
    int32_t minimum;
    int32_t with_headroom;
    int32_t with_consumers;
    int32_t recommended; /* a multiple of the brokers, when they are known */
    double capacity;     /* recommended * min(Tp, Tc) */
} kt_size_plan;

/* Bytes before compression, with --retention; all 0 without. */
typedef struct {
    double disk_total, disk_per_broker, disk_per_partition;
    double network_in, network_out; /* a broker, a second, with one consumer group */
} kt_size_load;

/* With --backlog. */
typedef struct {
    double backlog; /* in the findings' unit; 0 without the flag */
    double spare;   /* recommended * Tc - target */
    double seconds; /* 0 for never */
} kt_size_catch_up;

typedef struct {
    char shown[64]; /* printable, and cut short if long */
    uint64_t records;
    int32_t partition;
} kt_size_key;

/* With --keys: the sample over the recommended partitions. */
typedef struct {
    uint64_t *records_in; /* by partition; NULL without the flag */
    uint64_t records, distinct;
    int32_t busiest;
    int32_t empty; /* partitions that get nothing */
    double skew;   /* the busiest partition's records over the mean */
    kt_size_key top[KT_SIZE_TOP_KEYS];
    size_t top_count;
    uint64_t moved_keys, moved_records; /* from current_partitions, when that is known */
} kt_size_keys;

typedef struct {
    const char *code; /* for scripts, such as "above_usual_range" */
    char text[KT_SIZE_NOTE_LEN];
} kt_size_note;

/* Starts zeroed, but for `request`. */
typedef struct {
    const kt_size_request *request;
    bool measured; /* whether `trial` is filled */
    kt_trial_result trial;
    int32_t current_partitions; /* 0 if unknown */

    kt_unit unit;       /* the target's; every rate below is in it */
    double record_size; /* 0 if unknown */
    int32_t brokers;    /* 0 if unknown */
    int32_t replication_factor;
    double target;
    kt_size_side producer, consumer;
    kt_size_plan plan;
    kt_size_load load;
    kt_size_catch_up catch_up;
    kt_size_keys keys;
    kt_size_note notes[KT_SIZE_MAX_NOTES];
    size_t note_count;

    kt_curve curve;      /* no points without --verify */
    double target_bytes; /* the target in the curve's unit; 0 if the record size is unknown */
} kt_size_findings;

/* Adds a remark for the reader. `code` must outlive the findings. */
void kt_size_add_note(kt_size_findings *findings, const char *code, const char *format, ...)
    KT_PRINTF(3, 4);

void kt_size_findings_clear(kt_size_findings *findings);
