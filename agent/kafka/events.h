/* What event a record becomes. */
#pragma once

#include "agent/event.h"
#include "base/prop_table.h"
#include "cluster/consumer.h"

/* Marks an event whose record could not be read as asked. Its value says why. */
#define KT_UNDECODABLE_HEADER "kt.undecodable"

typedef struct {
    bool flume_format; /* the value is a whole event, in Avro */
    bool add_origin;   /* the headers timestamp, partition and offset */
    bool add_topic;
    char *topic_header;
    kt_prop_family headers; /* the event's names, and the record's */
} kt_event_rules;

typedef struct {
    size_t count;
    kt_error latest; /* if there are any */
} kt_undecodable;

/* One event for each record, without fail. NULL when out of memory. Adds to `undecodable`. */
kt_chunk *kt_events_make(const kt_event_rules *rules, const kt_consumed_batch *batch,
                         kt_undecodable *undecodable);
