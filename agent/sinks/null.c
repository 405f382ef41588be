/* The null sink: discards events. */
#include "agent/sinks/sink.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int64_t batch_size;
    int64_t log_every;
} null_conf;

typedef struct {
    const kt_component *context;
    kt_channel *channel;
    kt_take take;
    int64_t discarded;
} null_sink;

static const kt_prop props[] = {
    {.name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(null_conf, batch_size),
     .help = "The most events in one take."},
    {.name = "logEveryNEvents",
     .type = KT_PROP_INT,
     .fallback = "10000",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(null_conf, log_every),
     .help = "With --verbose, log the total after every so many events."},
    {0},
};

static void null_check(kt_review *review, void *conf)
{
    kt_review_batch_size(review, "batchSize", ((null_conf *)conf)->batch_size);
}

static kt_status null_open(const kt_component *context, const kt_sink_place *place, void **out,
                           kt_error *err)
{
    null_sink *sink = malloc(sizeof *sink);
    if (!sink)
        return kt_fail_nomem(err);
    *sink = (null_sink){.context = context, .channel = place->channel};
    *out = sink;
    return KT_OK;
}

static kt_sink_result null_process(void *state, kt_error *err)
{
    null_sink *sink = state;
    const null_conf *conf = sink->context->conf;
    kt_counters *counters = sink->context->counters;
    if (kt_channel_take(sink->channel, (size_t)conf->batch_size, &sink->take, err) != KT_OK) {
        kt_count(counters, KT_CHANNEL_READ_FAIL, 1);
        return KT_SINK_FAILED;
    }
    int64_t count = (int64_t)sink->take.count;
    if (count == 0)
        return KT_SINK_IDLE;
    kt_channel_commit(sink->channel, &sink->take);
    kt_count(counters, KT_EVENT_DRAIN_ATTEMPT, count);
    kt_count(counters, KT_EVENT_DRAIN_SUCCESS, count);

    sink->discarded += count;
    if (sink->discarded % conf->log_every < count)
        kt_log(&sink->context->logger, KT_LOG_DEBUG, "has discarded %" PRId64 " events",
               sink->discarded);
    return KT_SINK_READY;
}

static void null_close(void *state)
{
    null_sink *sink = state;
    kt_take_free(&sink->take);
    free(sink);
}

const kt_sink_type kt_sink_null = {
    .component = {.alias = "null",
                  .java_class = "org.apache.flume.sink.NullSink",
                  .summary = "Discards events.",
                  .props = props,
                  .conf_size = sizeof(null_conf),
                  .check = null_check},
    .open = null_open,
    .process = null_process,
    .close = null_close,
};
