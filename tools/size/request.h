/* What kt-size was asked. */
#pragma once

#include "tools/common/cluster_options.h"
#include "tools/size/units.h"

enum {
    KT_SIZE_MAX_PARTITIONS = 1000000,
    KT_SIZE_DEFAULT_RECORD_SIZE = 1000, /* when measuring without --record-size or a sample */
};

/* Flags with units, as typed. */
typedef struct {
    const char *target, *producer_rate, *consumer_rate, *processing_time;
    const char *record_size, *retention, *backlog;
    const char *duration, *max_bytes;
} kt_size_texts;

typedef struct {
    kt_cluster_options cluster;
    kt_pairs client_flags; /* --acks and the like, for kt_cluster_options_config */
    kt_size_texts typed;

    const char *payload_file;   /* a sample, one record a line; or NULL */
    int64_t replication_factor; /* or KT_UNSET */
    int64_t brokers;            /* or KT_UNSET; overrides the cluster's count */
    int64_t consumers;          /* or KT_UNSET */
    int64_t headroom_percent;
    int64_t repeats;
    const char *keys_file;      /* or NULL */
    const char *key_separator;  /* or NULL */
    int64_t current_partitions; /* or KT_UNSET */
    const char *topic;          /* whose partition count is today's; or NULL. Never written to */
    const char *report_file;    /* or NULL */
    bool verify;
    bool json;

    /* From `typed`, by kt_size_request_check. Zero when not given. */
    kt_amount target;
    kt_amount producer_rate; /* of one partition; when given, it is not measured */
    kt_amount consumer_rate; /* likewise */
    kt_amount backlog;
    double processing_seconds; /* a record */
    double retention_seconds;
    int64_t record_size;
    int64_t duration_ms;
    int64_t max_bytes;
} kt_size_request;

extern const kt_command kt_size_command;

/* Reads the units, and refuses flags that contradict each other or lack another: KT_EINVAL. */
kt_status kt_size_request_check(kt_size_request *request, kt_error *err);

/* Whether Tp and Tc have to be measured, because the flags do not give both. */
bool kt_size_request_measures(const kt_size_request *request);
