/*
 * Measuring a cluster. A round creates a scratch topic, writes to it until the time or the size cap
 * is reached, reads it back and deletes it, so at most one such topic exists at a time.
 */
#pragma once

#include "base/config.h"
#include "tools/size/curve.h"

#define KT_TRIAL_MAX_REPEATS 100

/* Borrowed until kt_trial_close. */
typedef struct {
    const kt_config *config;    /* the cluster and client properties, acks and codec among them */
    int64_t record_size;        /* bytes; ignored with a sample file */
    const char *sample_file;    /* one record a line, or NULL */
    int32_t replication_factor; /* -1 for the broker's default */
    int repeats;                /* rounds for each figure: 1 to KT_TRIAL_MAX_REPEATS */
    int64_t duration_ms;        /* of one round's writing, at most */
    int64_t max_bytes;          /* written to one scratch topic, before replication, at most */
} kt_trial_plan;

typedef struct {
    int32_t brokers;
    int32_t replication_factor; /* as the scratch topic had it */
    double record_size;         /* the mean, in bytes */
    const char *acks;           /* static: "all", "1" or "0" */
    const char *codec;          /* static: "none", "lz4", ... */
    const char *engine;         /* static: a value of kt.engine */
    int64_t batch_size;
    int64_t linger_ms;
    int client_cores;
    int repeats;
    double produce_seconds; /* the shortest timed stretch of any round, warm-up excluded */
    double consume_seconds;
    bool capped; /* the size cap, not the time, ended a round */
} kt_trial_conditions;

/* For one partition. */
typedef struct {
    kt_spread producer; /* Tp */
    kt_spread consumer; /* Tc */
    kt_trial_conditions conditions;
} kt_trial_result;

typedef struct kt_trial kt_trial;

/* Reads the sample, connects, and starts catching SIGINT and SIGTERM. */
kt_status kt_trial_open(const kt_trial_plan *plan, kt_trial **out, kt_error *err);
void kt_trial_close(kt_trial *trial); /* accepts NULL */

/*
 * These two remove their topics however they end, and warn by name of one that they cannot. After
 * a signal they fail, and kt_stop_signal tells which it was.
 */
kt_status kt_trial_measure(kt_trial *trial, kt_trial_result *out, kt_error *err);

/* Measures again at several counts up to `partitions`. `single` is what kt_trial_measure gave. */
kt_status kt_trial_verify(kt_trial *trial, const kt_trial_result *single, int64_t partitions,
                          kt_curve *out, kt_error *err);
