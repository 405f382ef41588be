/* kt-produce's command line. */
#pragma once

#include "tools/common/cluster_options.h"
#include "tools/produce/dump_parser.h"
#include "tools/produce/line_reader.h"

typedef struct {
    const char *topic;
    int64_t partition; /* KT_UNSET leaves it to the partitioner */
    bool sync;
    const char *failed;

    bool json;
    bool keep_partitions;
    const char *timestamps;

    kt_strings inputs;
    const char *delimiter_text;
    bool raw;
    int64_t from_line;
    int line_reader;
    const char *reader_config;
    kt_pairs reader_properties;

    kt_strings interceptors;
    kt_pairs producer_flags;
    kt_cluster_options cluster;

    /* Set by kt_produce_options_complete. */
    char delimiter[KT_MAX_DELIMITER_LEN];
    size_t delimiter_len;
    kt_replay_rules replay;
} kt_produce_options;

extern const kt_command kt_produce_command;

/* Checks what the option table cannot, and fills in what follows from it. Fails on misuse. */
kt_status kt_produce_options_complete(kt_produce_options *options, kt_error *err);

/* Each makes a config that the caller frees, also after a failure. */
kt_status kt_produce_options_producer_config(const kt_produce_options *options, kt_config **out,
                                             kt_error *err);
kt_status kt_produce_options_reader_config(const kt_produce_options *options, kt_config **out,
                                           kt_error *err);

static inline kt_bytes kt_produce_delimiter(const kt_produce_options *options)
{
    return (kt_bytes){options->delimiter, options->delimiter_len};
}
