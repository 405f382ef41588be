/* Reloads of a busy agent, while another thread watches its status. */
#include "agent/status.h"
#include "base/clock.h"
#include "base/thread.h"
#include "tests/unit/expect.h"

#include <poll.h>
#include <stdio.h>

static void ignore(void *context, kt_log_level level, const char *message)
{
    (void)context;
    (void)level;
    (void)message;
}

static const kt_logger logger = {.write = ignore, .level = KT_LOG_INFO};

static kt_flow *load(const char *text)
{
    const char *file = "test.conf";
    kt_span span = kt_span_of(text);
    kt_flow_request request = {.agent = "a", .files = &file, .file_count = 1, .texts = &span};
    kt_flow *flow;
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    assert_true(flow->would_start);
    return flow;
}

/* From one turn to the next, the channel, the source, the sink or several of them change. */
static kt_flow *busy_flow(int turn)
{
    char text[512];
    (void)snprintf(text, sizeof text,
                   "a.sources=r\na.channels=c\na.sinks=k\n"
                   "a.sources.r.type=seq\na.sources.r.channels=c\na.sources.r.batchSize=%d\n"
                   "a.channels.c.type=memory\na.channels.c.capacity=%d\n"
                   "a.sinks.k.type=null\na.sinks.k.channel=c\na.sinks.k.batchSize=%d\n",
                   50 + turn / 2 % 2, turn / 5 % 2 ? 100 : 5000, 10 + turn / 3 % 2);
    return load(text);
}

typedef struct {
    int64_t accepted, delivered, reloads;
    kt_agent_phase phase;
    kt_part_state source, sinks[3];
    bool went_back;
} sighting;

static void note(void *context, const kt_agent_status *status)
{
    sighting *seen = context;
    int64_t accepted = status->sources[0].counters[KT_EVENT_ACCEPTED];
    seen->went_back |= accepted < seen->accepted;
    seen->accepted = accepted;
    seen->delivered = status->sinks[0].counters[KT_EVENT_DRAIN_SUCCESS];
    seen->reloads = status->reloads;
    seen->phase = status->phase;
    seen->source = status->sources[0].state;
    for (size_t i = 0; i < status->flow->sink_count; i++)
        seen->sinks[i] = status->sinks[i].state;
}

static sighting look(kt_agent *agent)
{
    sighting seen = {0};
    EXPECT_OK(kt_agent_look(agent, note, &seen, &err));
    return seen;
}

typedef struct {
    kt_agent *agent;
    atomic_bool done;
    sighting seen;
} watcher;

static void *watch(void *argument)
{
    watcher *self = argument;
    while (!self->done && kt_agent_look(self->agent, note, &self->seen, NULL) == KT_OK)
        (void)poll(NULL, 0, 1);
    return NULL;
}

static void every_accepted_event_is_delivered(void **state)
{
    (void)state;
    enum {
        RELOADS = 40
    };
    watcher other = {0};
    kt_flow *flow = busy_flow(0);
    EXPECT_OK(kt_agent_start(flow, &logger, &other.agent, &err));
    kt_flow_free(flow);
    pthread_t thread;
    EXPECT_OK(kt_thread_start(&thread, "watcher", watch, &other, &err));
    for (int turn = 1; turn <= RELOADS; turn++) {
        for (int64_t before = look(other.agent).accepted; look(other.agent).accepted == before;
             (void)poll(NULL, 0, 1))
            (void)kt_agent_tend(other.agent);
        flow = busy_flow(turn);
        EXPECT_OK(kt_agent_reload(other.agent, flow, (kt_reload_options){0}, &err));
        kt_flow_free(flow);
    }
    assert_true(kt_agent_halt(other.agent, 60000));
    other.done = true;
    pthread_join(thread, NULL);

    sighting last = look(other.agent);
    kt_agent_free(other.agent);
    assert_false(other.seen.went_back);
    assert_int_equal(last.phase, KT_AGENT_STOPPING);
    assert_int_equal(last.reloads, RELOADS);
    assert_int_equal(last.delivered, last.accepted);
}

static void the_status_tells_which_sink_failover_uses(void **state)
{
    (void)state;
    /* No file can be made in /dev/null. */
    kt_flow *flow = load("a.sources=r\na.channels=c\na.sinks=k1 k2 k3\na.sinkgroups=g\n"
                         "a.sources.r.type=seq\na.sources.r.channels=c\na.sources.r.totalEvents=1\n"
                         "a.channels.c.type=memory\n"
                         "a.sinks.k1.type=file_roll\na.sinks.k1.sink.directory=/dev/null/x\n"
                         "a.sinks.k2.type=null\na.sinks.k3.type=null\n"
                         "a.sinks.k1.channel=c\na.sinks.k2.channel=c\na.sinks.k3.channel=c\n"
                         "a.sinkgroups.g.sinks=k1 k2 k3\na.sinkgroups.g.processor.type=failover\n"
                         "a.sinkgroups.g.processor.priority.k1=3\n"
                         "a.sinkgroups.g.processor.priority.k2=1\n"
                         "a.sinkgroups.g.processor.priority.k3=2\n");
    kt_agent *agent;
    EXPECT_OK(kt_agent_start(flow, &logger, &agent, &err));
    sighting seen;
    do {
        (void)poll(NULL, 0, 1);
        seen = look(agent);
    } while (seen.sinks[0] != KT_PART_BACKING_OFF || seen.source != KT_PART_FINISHED);
    assert_int_equal(seen.sinks[1], KT_PART_STANDBY);
    assert_int_equal(seen.sinks[2], KT_PART_RUNNING);
    assert_true(kt_agent_halt(agent, 60000));
    kt_agent_free(agent);
    kt_flow_free(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_accepted_event_is_delivered),
        cmocka_unit_test(the_status_tells_which_sink_failover_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
