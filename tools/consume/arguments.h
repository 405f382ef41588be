/* kt-consume's command line, and what it means for the consumer and the formatter. */
#pragma once

#include "cluster/consumer.h"
#include "tools/common/cluster_options.h"
#include "tools/consume/formatter.h"

typedef struct {
    kt_cluster_options cluster;
    kt_pairs flag_properties;
    const char *topic;
    const char *include;
    const char *group;
    const char *offset;
    const char *from_time;
    const char *to_time;
    const char *max_lateness;
    int64_t last;
    int64_t partition;
    int64_t max_messages; /* negative for no limit, like the next */
    int64_t timeout_ms;
    bool from_beginning;
    bool until_end;
    bool skip_message_on_error;
    bool systest_events;
    bool new_consumer;
    kt_layout_flags layout;
    const char *formatter_config;
    const char *key_deserializer;
    const char *value_deserializer;
    kt_pairs formatter_properties;
} kt_consume_arguments;

extern const kt_command kt_consume_command;

/* Free `config` whatever the result. KT_EINVAL means that the arguments contradict each other. */
kt_status kt_consume_consumer_setup(const kt_consume_arguments *arguments, kt_config **config,
                                    kt_consumer_options *options, kt_error *err);

/* Merges the formatter's properties from the deserializer flags, the file and the command line. */
kt_status kt_consume_formatter_setup(const kt_consume_arguments *arguments, kt_config **properties,
                                     kt_error *err);
