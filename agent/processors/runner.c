#include "agent/processors/runner.h"

#include "agent/processors/processor.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPLAINT_INTERVAL_MS = 30000, /* between two lines about a sink that keeps failing */
    HURRIED_PAUSE_MS = 200,
};

typedef struct {
    const kt_sink_type *type;
    const kt_component *context;
    kt_sink_place place;
    void *state;
    bool open;
    atomic_bool failing;
    int64_t failures; /* since it last delivered */
    int64_t quiet_until;
} running_sink;

struct kt_runner {
    kt_runner_setting setting;
    kt_sink_member top;
    running_sink *sinks; /* those of the whole tree */
    size_t sink_count;
    kt_processor **processors;
    size_t processor_count;
    kt_channel **watched;
    size_t watched_count;
    kt_bell *wake;  /* by the channels and the sinks */
    kt_bell *hurry; /* once and for good */
    pthread_t thread;
    bool started;
};

static void complain(running_sink *sink, const kt_error *err)
{
    const kt_logger *logger = &sink->context->logger;
    int64_t now = kt_now_ms();
    if (++sink->failures == 1)
        kt_log(logger, KT_LOG_WARNING, "%s; the events stay in the channel", err->message);
    else if (now >= sink->quiet_until)
        kt_log(logger, KT_LOG_WARNING, "%s; failed %lld times since it last delivered",
               err->message, (long long)sink->failures);
    else
        return;
    sink->quiet_until = now + COMPLAINT_INTERVAL_MS;
}

static kt_sink_result sink_turn(void *self, kt_round *round)
{
    (void)round;
    running_sink *sink = self;
    kt_error err;
    err.message[0] = '\0';
    kt_sink_result result = sink->type->process(sink->state, &err);
    atomic_store_explicit(&sink->failing, result == KT_SINK_FAILED, memory_order_relaxed);
    if (result == KT_SINK_FAILED) {
        /* Giving up at the stop is no reason to turn to the next sink. */
        if (kt_bell_rung(sink->context->stop))
            return KT_SINK_IDLE;
        complain(sink, &err);
    } else if (result == KT_SINK_READY && sink->failures > 0) {
        kt_log(&sink->context->logger, KT_LOG_INFO, "delivering again");
        sink->failures = 0;
    }
    return result;
}

/* Returns when the next call is due. */
static int64_t tend_sinks(kt_runner *runner)
{
    int64_t earliest = KT_NEVER;
    for (size_t i = 0; i < runner->sink_count; i++) {
        running_sink *sink = &runner->sinks[i];
        int64_t due = sink->type->tend ? sink->type->tend(sink->state) : KT_NEVER;
        if (due < earliest)
            earliest = due;
    }
    return earliest;
}

/* Sleeps until a round is worth making. New events are no reason for one if all sinks failed. */
static void rest(kt_runner *runner, int64_t deadline, bool for_events, bool hurried)
{
    struct pollfd bells[] = {
        {.fd = kt_bell_fd(runner->setting.stop), .events = POLLIN},
        {.fd = for_events ? kt_bell_fd(runner->wake) : -1, .events = POLLIN},
        {.fd = hurried ? -1 : kt_bell_fd(runner->hurry), .events = POLLIN},
    };
    int rung;
    do {
        int64_t due = tend_sinks(runner);
        if (deadline < due)
            due = deadline;
        rung = poll(bells, KT_COUNT(bells), due == KT_NEVER ? -1 : kt_time_left(due, INT_MAX));
    } while (rung <= 0 && kt_now_ms() < deadline);
    kt_bell_clear(runner->wake);
}

static void *run(void *argument)
{
    kt_runner *runner = argument;
    bool stuck = false; /* events may be waiting for a sink that has failed */
    while (!kt_bell_rung(runner->setting.stop)) {
        /* While another sink works, one that may hang is not worth the time left for draining. */
        bool hurried = kt_bell_rung(runner->hurry);
        kt_round round = {.now = kt_now_ms, .urgent = hurried && stuck, .retry_at = KT_NEVER};
        kt_sink_result result = runner->top.turn(runner->top.self, &round);
        stuck = result != KT_SINK_READY && round.retry_at != KT_NEVER;
        if (result == KT_SINK_READY)
            (void)tend_sinks(runner);
        else
            rest(runner, hurried && stuck ? kt_deadline(HURRIED_PAUSE_MS) : round.retry_at,
                 result == KT_SINK_IDLE, hurried);
    }
    return NULL;
}

static kt_sink_member add_sink(kt_runner *runner, size_t index)
{
    const kt_flow_sink *planned = &runner->setting.flow->sinks[index];
    running_sink *sink = &runner->sinks[runner->sink_count++];
    *sink = (running_sink){
        .type = planned->type,
        .context = &runner->setting.sinks[index],
        .place = {.channel = runner->setting.channels[planned->channel], .wake = runner->wake},
    };
    return (kt_sink_member){.name = planned->part.name,
                            .turn = sink_turn,
                            .self = sink,
                            .channel = sink->place.channel};
}

/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static kt_status add_group(kt_runner *runner, size_t index, kt_sink_member *out, kt_error *err)
{
    const kt_flow_group *group = &runner->setting.flow->groups[index];
    kt_sink_member *members = calloc(group->member_count, sizeof *members);
    if (!members)
        return kt_fail_nomem(err);
    kt_status rc = KT_OK;
    for (size_t i = 0; i < group->member_count && rc == KT_OK; i++) {
        if (group->members[i].is_group)
            rc = add_group(runner, group->members[i].index, &members[i], err);
        else
            members[i] = add_sink(runner, group->members[i].index);
    }
    kt_processor *processor = NULL;
    if (rc == KT_OK)
        rc = kt_processor_open(group, members, &runner->setting.logger, &processor, err);
    free(members);
    if (rc != KT_OK)
        return rc;
    runner->processors[runner->processor_count++] = processor;
    *out = kt_processor_as_member(processor);
    return KT_OK;
}

static kt_status watch(kt_runner *runner, kt_channel *channel, kt_error *err)
{
    for (size_t i = 0; i < runner->watched_count; i++) {
        if (runner->watched[i] == channel)
            return KT_OK;
    }
    kt_status rc = kt_channel_watch(channel, runner->wake, err);
    if (rc == KT_OK)
        runner->watched[runner->watched_count++] = channel;
    return rc;
}

static kt_status open_sink(kt_runner *runner, running_sink *sink, kt_error *err)
{
    sink->place.alone = runner->sink_count == 1;
    kt_status rc = watch(runner, sink->place.channel, err);
    if (rc == KT_OK)
        rc = sink->type->open(sink->context, &sink->place, &sink->state, err);
    sink->open = rc == KT_OK;
    return sink->open ? KT_OK : kt_wrap(err, rc, "sink %s", sink->context->name);
}

static kt_status assemble(kt_runner *runner, size_t group, kt_error *err)
{
    const kt_flow *flow = runner->setting.flow;
    runner->sinks = calloc(flow->sink_count, sizeof *runner->sinks);
    runner->processors = calloc(flow->group_count, sizeof(kt_processor *));
    runner->watched = calloc(flow->channel_count, sizeof(kt_channel *));
    if (!runner->sinks || !runner->processors || !runner->watched)
        return kt_fail_nomem(err);

    kt_status rc = kt_bell_open(&runner->wake, err);
    if (rc == KT_OK)
        rc = kt_bell_open(&runner->hurry, err);
    if (rc == KT_OK)
        rc = add_group(runner, group, &runner->top, err);
    for (size_t i = 0; i < runner->sink_count && rc == KT_OK; i++)
        rc = open_sink(runner, &runner->sinks[i], err);
    return rc;
}

kt_status kt_runner_open(const kt_runner_setting *setting, size_t group, kt_runner **out,
                         kt_error *err)
{
    *out = NULL;
    kt_runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return kt_fail_nomem(err);
    runner->setting = *setting;
    kt_status rc = assemble(runner, group, err);
    if (rc == KT_OK)
        *out = runner;
    else
        kt_runner_close(runner);
    return rc;
}

kt_status kt_runner_start(kt_runner *runner, kt_error *err)
{
    kt_status rc = kt_thread_start(&runner->thread, "kt-sinks", run, runner, err);
    runner->started = rc == KT_OK;
    return rc;
}

void kt_runner_hurry(kt_runner *runner)
{
    kt_bell_ring(runner->hurry);
}

bool kt_runner_is_failing(const kt_runner *runner, const char *sink)
{
    for (size_t i = 0; i < runner->sink_count; i++) {
        if (strcmp(runner->sinks[i].context->name, sink) == 0)
            return runner->sinks[i].failing;
    }
    return false;
}

void kt_runner_close(kt_runner *runner)
{
    if (!runner)
        return;
    if (runner->started)
        pthread_join(runner->thread, NULL);
    for (size_t i = 0; i < runner->sink_count; i++) {
        if (runner->sinks[i].open)
            runner->sinks[i].type->close(runner->sinks[i].state);
    }
    for (size_t i = 0; i < runner->watched_count; i++)
        kt_channel_unwatch(runner->watched[i], runner->wake);
    for (size_t i = 0; i < runner->processor_count; i++)
        kt_processor_close(runner->processors[i]);
    kt_bell_close(runner->hurry);
    kt_bell_close(runner->wake);
    free((void *)runner->watched);
    free((void *)runner->processors);
    free(runner->sinks);
    free(runner);
}
