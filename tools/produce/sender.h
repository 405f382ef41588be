/* Turns blocks of lines into records, sends them, and notes what becomes of each line. */
#pragma once

#include <kt/producer.h>

#include "tools/produce/options.h"
#include "tools/produce/parser.h"
#include "tools/produce/window.h"

/* Set the first seven members and zero the rest. It must outlive the producer's last report. */
typedef struct kt_line_sender {
    const kt_produce_options *options;
    kt_producer *producer;
    kt_parser *parser;
    kt_window *window;
    size_t max_line_len;
    int32_t partition_count; /* of the topic, at the start */
    bool keeps_text;         /* until the reports: the engine borrows it, or --failed may need it */

    bool halted; /* a line or the cluster has put an end to sending */
    kt_record records[KT_BLOCK_MAX_LINES];
    size_t record_count;
    atomic_uint refusals;
    atomic_bool failure_named;
    _Atomic int64_t restamped; /* records that were stored with another timestamp than theirs */
} kt_line_sender;

/*
 * Takes the block, waiting for room in the window. An oversized or rejected line is reported and
 * passed over. An unparsable one halts the sender, as does a stop request; after that, blocks are
 * only accounted for. A failure that is not the line's own fault requests a stop.
 */
void kt_line_sender_send(kt_line_sender *sender, kt_block *block);
