/* What record an event becomes. */
#pragma once

#include "agent/event.h"
#include "base/prop_table.h"

#include <kt/record.h>

typedef struct {
    char *topic;
    char *topic_header;
    char *partition_header; /* optional, as is the next */
    char *timestamp_header;
    int64_t default_partition; /* -1 leaves it to the partitioner */
    kt_prop_family headers;    /* the event's names, and the record's */
    bool allow_override;
    bool flume_format;
} kt_record_rules;

/* Set `rules` and zero the rest. For one thread. */
typedef struct {
    const kt_record_rules *rules;
    kt_buffer topic; /* the configured one, with this host's escapes expanded */
    bool topic_varies;
    kt_buffer scratch;
} kt_record_maker;

kt_status kt_record_maker_init(kt_record_maker *maker, kt_error *err);
void kt_record_maker_free(kt_record_maker *maker);

/*
 * The record points into the event, and into `*memory`, a chunk that is created when first needed.
 * KT_EINVAL is the event's own fault, and still gives a record that is fit for a dead letter.
 */
kt_status kt_record_make(kt_record_maker *maker, const kt_event *event, kt_chunk **memory,
                         kt_record *record, kt_error *err);
