/* Runners on their threads, competing for a memory channel through sinks that fail. */
#include "agent/processors/runner.h"
#include "base/clock.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    EVENTS = 3000,
    SINKS = 3,
    PATIENCE_MS = 60000
};

typedef struct {
    kt_sink_place place;
    kt_take take;
    atomic_bool down;
    atomic_int failures;
} test_sink;

static test_sink sinks[SINKS];
static atomic_int deliveries[EVENTS];
static atomic_int delivered;
static kt_bell *progress;

static kt_status open_sink(const kt_component *context, const kt_sink_place *place, void **sink,
                           kt_error *err)
{
    (void)err;
    test_sink *self = *sink = (void *)context->conf;
    self->place = *place;
    return KT_OK;
}

static kt_sink_result deliver(test_sink *sink, kt_error *err)
{
    if (kt_channel_take(sink->place.channel, 7, &sink->take, err) != KT_OK)
        abort();
    if (sink->take.count == 0)
        return KT_SINK_IDLE;
    if (sink->down) {
        kt_channel_rollback(sink->place.channel, &sink->take);
        sink->failures++;
        kt_fail(err, KT_EIO, "down");
        return KT_SINK_FAILED;
    }
    for (size_t i = 0; i < sink->take.count; i++)
        deliveries[sink->take.events[i].body.len]++;
    delivered += (int)sink->take.count;
    kt_channel_commit(sink->place.channel, &sink->take);
    return KT_SINK_READY;
}

static kt_sink_result process(void *sink, kt_error *err)
{
    kt_sink_result result = deliver(sink, err);
    kt_bell_ring(progress);
    return result;
}

static void close_sink(void *sink)
{
    kt_take_free(&((test_sink *)sink)->take);
}

static const kt_sink_type sink_type = {.open = open_sink, .process = process, .close = close_sink};

static void await(const atomic_int *value, int least)
{
    int64_t deadline = kt_deadline(PATIENCE_MS);
    for (kt_bell_clear(progress); *value < least; kt_bell_clear(progress))
        assert_true(kt_bell_wait(progress, deadline));
}

/* An event's number is the length of its body. */
static void put(kt_channel *channel, size_t number, const kt_bell *stop)
{
    static const char zeros[EVENTS];
    kt_chunk *chunk = kt_chunk_new(1, 0);
    assert_true(kt_chunk_add(chunk, (kt_event){.body = {zeros, number}}));
    kt_error err;
    kt_slice slice = {.chunk = chunk, .count = 1};
    assert_int_equal(kt_channel_put(channel, slice, kt_deadline(PATIENCE_MS), stop, &err), KT_OK);
    kt_chunk_done(chunk);
}

static const kt_channel_type *memory_type(void)
{
    const kt_channel_type *const *type = kt_channel_types;
    while (!kt_ends_with((*type)->component.java_class, ".MemoryChannel"))
        type++;
    return *type;
}

static void each_event_is_delivered_once(void **state)
{
    (void)state;
    kt_error err;
    kt_bell *stop;
    assert_int_equal(kt_bell_open(&stop, &err), KT_OK);
    assert_int_equal(kt_bell_open(&progress, &err), KT_OK);
    const kt_component_type *memory = &memory_type()->component;
    kt_config *defaults = kt_config_new();
    void *conf = calloc(1, memory->conf_size);
    assert_int_equal(kt_props_parse(memory->props, defaults, "", conf, &err), KT_OK);
    static kt_counters counters;
    static char name[] = "x";
    kt_component context = {.name = name, .conf = conf, .counters = &counters, .stop = stop};
    kt_channel *channel;
    assert_int_equal(kt_channel_open(memory_type(), &context, &channel, &err), KT_OK);

    kt_flow_sink planned[SINKS];
    kt_component contexts[SINKS];
    for (size_t i = 0; i < SINKS; i++) {
        planned[i] = (kt_flow_sink){.part.name = name, .type = &sink_type};
        contexts[i] = (kt_component){.name = name, .conf = &sinks[i], .stop = stop};
    }
    kt_flow_member members[] = {{.index = 0, .priority = 1}, {.index = 1}, {.index = 2}};
    kt_flow_group groups[] = {
        {.name = name,
         .processor = KT_PROCESSOR_FAILOVER,
         .max_penalty_ms = 30000,
         .members = members,
         .member_count = 2},
        {.name = name, .members = members + 2, .member_count = 1},
    };
    kt_flow flow = {.channel_count = 1,
                    .sinks = planned,
                    .sink_count = SINKS,
                    .groups = groups,
                    .group_count = KT_COUNT(groups)};
    kt_runner_setting setting = {
        .flow = &flow, .channels = &channel, .sinks = contexts, .stop = stop};
    kt_runner *runners[KT_COUNT(groups)];
    for (size_t i = 0; i < KT_COUNT(groups); i++) {
        assert_int_equal(kt_runner_open(&setting, i, &runners[i], &err), KT_OK);
        assert_int_equal(kt_runner_start(runners[i], &err), KT_OK);
    }
    assert_false(sinks[0].place.alone);
    assert_true(sinks[2].place.alone);

    /* One at a time at first, so that a lost wake-up would strand an event. */
    for (int i = 0; i < EVENTS - 1; i++) {
        sinks[0].down = i > EVENTS / 2;
        put(channel, (size_t)i, stop);
        if (i < 500)
            await(&delivered, i + 1);
    }
    await(&delivered, EVENTS - 1);

    sinks[1].down = sinks[2].down = true;
    put(channel, EVENTS - 1, stop);
    await(&sinks[1].failures, 1);
    sinks[1].down = false;
    kt_runner_hurry(runners[0]);
    await(&delivered, EVENTS);

    kt_bell_ring(stop);
    for (size_t i = 0; i < KT_COUNT(groups); i++)
        kt_runner_close(runners[i]);
    for (size_t i = 0; i < EVENTS; i++)
        assert_int_equal(deliveries[i], 1);
    kt_channel_close(channel);
    kt_props_free(memory->props, conf);
    free(conf);
    kt_config_free(defaults);
    kt_bell_close(progress);
    kt_bell_close(stop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_event_is_delivered_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
