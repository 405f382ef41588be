/* The seq source: events that count up from 0, for tests and measurements. */
#include "agent/sources/source.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHUNK_EVENTS = 1000,
    MAX_DIGITS = 19,
};

typedef struct {
    int64_t batch_size;
    int64_t total;
} seq_conf;

typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
} seq_source;

static const kt_prop props[] = {
    {.name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "1",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(seq_conf, batch_size),
     .help = "The most events in one put."},
    {.name = "totalEvents",
     .type = KT_PROP_INT,
     .fallback = "9223372036854775807",
     .min = 0,
     .max = INT64_MAX,
     .offset = offsetof(seq_conf, total),
     .help = "How many events to make."},
    {.name = "backoffSleepIncrement", .type = KT_PROP_UNUSED, .help = "The source is not polled."},
    {.name = "maxBackoffSleep", .type = KT_PROP_UNUSED, .help = "The source is not polled."},
    {0},
};

static void seq_check(kt_review *review, void *conf)
{
    kt_review_batch_size(review, "batchSize", ((seq_conf *)conf)->batch_size);
}

static kt_status seq_open(const kt_component *context, kt_outlet *outlet, void **out, kt_error *err)
{
    seq_source *source = malloc(sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    *source = (seq_source){context, outlet};
    *out = source;
    return KT_OK;
}

static kt_chunk *make_chunk(int64_t first, size_t count)
{
    kt_chunk *chunk = kt_chunk_new(count, count * MAX_DIGITS);
    for (size_t i = 0; chunk && i < count; i++) {
        char digits[MAX_DIGITS + 2];
        int len = snprintf(digits, sizeof digits, "%" PRId64, first + (int64_t)i);
        kt_span body = kt_chunk_copy(chunk, digits, (size_t)len);
        if (!body.at || !kt_chunk_add(chunk, (kt_event){.body = body})) {
            kt_chunk_abandon(chunk);
            return NULL;
        }
    }
    return chunk;
}

static kt_status seq_run(void *state, kt_error *err)
{
    const seq_source *source = state;
    const seq_conf *conf = source->context->conf;
    int64_t step = conf->batch_size < CHUNK_EVENTS ? conf->batch_size : CHUNK_EVENTS;
    for (int64_t next = 0; next < conf->total && !kt_bell_rung(source->context->stop);) {
        int64_t count = conf->total - next < step ? conf->total - next : step;
        kt_chunk *chunk = make_chunk(next, (size_t)count);
        if (!chunk)
            return kt_fail_nomem(err);
        if (!kt_outlet_send(source->outlet, chunk, (size_t)count))
            break;
        if (conf->batch_size > 1) /* as Flume counts */
            kt_count(source->context->counters, KT_APPEND_BATCH_ACCEPTED, 1);
        next += count;
    }
    return KT_OK;
}

const kt_source_type kt_source_seq = {
    .component = {.alias = "seq",
                  .java_class = "org.apache.flume.source.SequenceGeneratorSource",
                  .summary = "Makes events whose bodies count up from 0.",
                  .props = props,
                  .conf_size = sizeof(seq_conf),
                  .check = seq_check},
    .recovery = KT_SOURCE_FORGETS,
    .open = seq_open,
    .run = seq_run,
    .close = free,
};
