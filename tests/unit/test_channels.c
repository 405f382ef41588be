/* The contract of agent/channels/channel.h, on every type in the catalog. */
#include "agent/config/flow.h"
#include "base/clock.h"
#include "base/error.h"
#include "numbered_events.h"
#include "seeded.h"
#include "storage/fs.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

static const kt_channel_type *type;
static char folder[PATH_MAX / 2];
static kt_flow *flow;
static kt_counters counters;
static kt_component context;
static kt_bell *stop;
static kt_channel *channel;
static kt_take takes[3];

static void open_with(int capacity, int transaction, const char *more)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text,
             "a.channels=c\na.sinks=k\na.sinks.k.type=null\na.sinks.k.batchSize=1\n"
             "a.sinks.k.channel=c\na.channels.c.type=%s\na.channels.c.capacity=%d\n"
             "a.channels.c.transactionCapacity=%d\na.channels.c.dataDirs=%s\n"
             "a.channels.c.minimumRequiredSpace=1\na.channels.c.maxFileSize=20000\n"
             "a.channels.c.checkpointInterval=5\n%s",
             type->component.java_class, capacity, transaction, folder, more);
    kt_span contents = kt_span_of(text);
    kt_flow_request request = {
        .agent = "a", .files = (const char *[]){"a.conf"}, .texts = &contents, .file_count = 1};
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    assert_int_equal(flow->channel_count, 1);
    context =
        (kt_component){.name = "c", .conf = flow->channels[0].part.conf, .counters = &counters};
    EXPECT_OK(kt_channel_open(type, &context, &channel, &err));
}

static int set_up(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kt-channel-XXXXXX", temporary ? temporary : "/tmp");
    counters = (kt_counters){0};
    return !mkdtemp(folder) || kt_bell_open(&stop, NULL) != KT_OK;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < KT_COUNT(takes); i++) {
        kt_channel_rollback(channel, &takes[i]);
        kt_take_free(&takes[i]);
    }
    kt_channel_close(channel);
    kt_flow_free(flow);
    kt_bell_close(stop);
    char log[PATH_MAX];
    snprintf(log, sizeof log, "%s/events", folder);
    return kt_fs_remove_dir(kt_fs_system(), log, NULL) != KT_OK ||
           kt_fs_remove_dir(kt_fs_system(), folder, NULL) != KT_OK;
}

static kt_status put_by(int first, int count, int64_t deadline, kt_error *err)
{
    kt_chunk *chunk = numbered_chunk(first, count);
    kt_status rc =
        kt_channel_put(channel, (kt_slice){chunk, 0, (size_t)count}, deadline, stop, err);
    kt_chunk_done(chunk);
    return rc;
}

static void put(int first, int count)
{
    EXPECT_OK(put_by(first, count, 0, &err));
}

static const char *take(size_t which, size_t most)
{
    EXPECT_OK(kt_channel_take(channel, most, &takes[which], &err));
    return runs_of(takes[which].events, takes[which].count);
}

static void takes_come_in_order_across_puts(void **state)
{
    (void)state;
    open_with(100, 10, "");
    assert_string_equal(take(0, 5), "");
    for (int i = 0; i < 21; i += 7)
        put(i, 7);
    assert_string_equal(take(0, 3), "0-2");
    EXPECT_ERROR(kt_channel_take(channel, 1, &takes[0], &err), KT_ESTATE, "still open");
    assert_string_equal(take(1, 1000), "3-12");
    assert_string_equal(take(2, 10), "13-20");
    assert_int_equal(kt_channel_size(channel), 21);
    kt_channel_commit(channel, &takes[1]);
    kt_channel_commit(channel, &takes[1]);
    assert_int_equal(kt_channel_size(channel), 11);
    assert_string_equal(runs_of(takes[0].events, takes[0].count), "0-2");
    assert_int_equal(kt_counted(&counters, KT_EVENT_PUT_SUCCESS), 21);
    assert_int_equal(kt_counted(&counters, KT_EVENT_TAKE_SUCCESS), 10);
}

static void rolled_back_events_come_first_and_in_order(void **state)
{
    (void)state;
    open_with(100, 20, "");
    put(0, 20);
    for (size_t i = 0; i < 3; i++)
        take(i, 4);
    kt_channel_rollback(channel, &takes[0]);
    kt_channel_rollback(channel, &takes[2]);
    assert_string_equal(take(0, 10), "0-3 8-13");
    kt_channel_rollback(channel, &takes[1]);
    kt_channel_rollback(channel, &takes[0]);
    assert_string_equal(take(0, 20), "0-19");
}

static void empty_and_large_bodies_pass(void **state)
{
    (void)state;
    open_with(10, 10, "");
    kt_chunk *chunk = numbered_chunk(0, 1);
    kt_span large = {memset(kt_chunk_alloc(chunk, 1 << 20), 'x', 1 << 20), 1 << 20};
    assert_true(kt_chunk_add(chunk, (kt_event){0}) &&
                kt_chunk_add(chunk, (kt_event){.body = large}));
    EXPECT_OK(kt_channel_put(channel, (kt_slice){chunk, 1, 2}, 0, stop, &err));
    EXPECT_OK(kt_channel_take(channel, 10, &takes[0], &err));
    assert_int_equal(takes[0].count, 2);
    assert_int_equal(takes[0].events[0].body.len, 0);
    expect_same_span(takes[0].events[1].body, large);
    kt_chunk_done(chunk);
}

static void a_put_is_whole_or_refused(void **state)
{
    (void)state;
    open_with(10, 8, "");
    EXPECT_ERROR(put_by(0, 9, KT_NEVER, &err), KT_EINVAL, "transactionCapacity of 8");
    put(0, 8);
    take(0, 8);
    EXPECT_ERROR(put_by(50, 3, kt_deadline(5), &err), KT_ETIMEOUT, "channel c is full");
    kt_bell_ring(stop);
    EXPECT_ERROR(put_by(50, 3, KT_NEVER, &err), KT_ECLOSED, "stopped");
    put(8, 2);
    kt_channel_commit(channel, &takes[0]);
    put(10, 6);
    assert_string_equal(take(0, 8), "8-15");
}

static void *put_five(void *result)
{
    *(kt_status *)result = put_by(100, 5, KT_NEVER, NULL);
    return NULL;
}

static void small_puts_do_not_pass_a_waiting_one(void **state)
{
    (void)state;
    open_with(10, 10, "");
    put(0, 8);
    pthread_t thread;
    kt_status result;
    assert_int_equal(pthread_create(&thread, NULL, put_five, &result), 0);
    for (; put_by(0, 1, 0, NULL) == KT_OK; sched_yield()) { /* until the other stands in line */
        take(0, 1);
        kt_channel_commit(channel, &takes[0]);
    }
    assert_int_equal(kt_channel_size(channel), 8);
    take(0, 8);
    kt_channel_commit(channel, &takes[0]);
    pthread_join(thread, NULL);
    assert_int_equal(result, KT_OK);
    assert_string_equal(take(0, 10), "100-104");
}

static atomic_int attempts;
static pthread_t second_putter;
static kt_status second_result;

/* The first put holds all the room until another has joined the line, and then fails. */
static kt_status put_with_a_failing_sync(kt_channel *target, kt_slice slice, kt_error *err)
{
    int attempt = ++attempts;
    if (attempt > 1)
        return attempt > 3 ? type->put(target, slice, err) : KT_ETIMEOUT;
    assert_int_equal(pthread_create(&second_putter, NULL, put_five, &second_result), 0);
    while (attempts < 3)
        sched_yield();
    return kt_fail(err, KT_EIO, "cannot sync");
}

static void a_failed_put_wakes_the_one_that_waits_for_its_room(void **state)
{
    (void)state;
    open_with(10, 10, "");
    kt_channel_type failing = *type;
    failing.put = put_with_a_failing_sync;
    channel->type = &failing;
    attempts = 0;
    EXPECT_OK(kt_channel_watch(channel, stop, &err));
    EXPECT_ERROR(put_by(0, 10, 0, &err), KT_EIO, "cannot sync");
    bool arrived = kt_bell_wait(stop, kt_deadline(30000));
    kt_bell_ring(stop);
    pthread_join(second_putter, NULL);
    channel->type = type;
    assert_true(arrived);
    assert_int_equal(second_result, KT_OK);
    assert_string_equal(take(0, 10), "100-104");
}

static void watchers_hear_of_puts_and_rollbacks(void **state)
{
    (void)state;
    open_with(10, 10, "");
    EXPECT_OK(kt_channel_watch(channel, stop, &err));
    put(0, 1);
    assert_true(kt_bell_rung(stop));
    kt_bell_clear(stop);
    take(0, 1);
    assert_false(kt_bell_rung(stop));
    kt_channel_rollback(channel, &takes[0]);
    assert_true(kt_bell_rung(stop));
    kt_bell_clear(stop);
    kt_channel_unwatch(channel, stop);
    put(1, 1);
    assert_false(kt_bell_rung(stop));
}

static void note_fate(void *fate, bool safe)
{
    *(char *)fate = safe ? 's' : 'a';
}

static void a_chunk_is_safe_only_when_a_crash_cannot_lose_it(void **state)
{
    (void)state;
    open_with(10, 10, "");
    bool durable = channel->limits.durable;
    static char fates[3];
    strcpy(fates, "--");
    for (int i = 0; i < 2; i++) {
        kt_chunk *chunk = numbered_chunk(2 * i, 2);
        kt_chunk_on_settled(chunk, note_fate, &fates[i]);
        EXPECT_OK(kt_channel_put(channel, (kt_slice){chunk, 0, 2}, 0, stop, &err));
        kt_chunk_done(chunk);
    }
    take(0, 1);
    take(1, 2);
    kt_channel_commit(channel, &takes[1]);
    assert_string_equal(fates, durable ? "ss" : "--");
    kt_channel_commit(channel, &takes[0]);
    assert_string_equal(fates, durable ? "ss" : "s-");
    kt_channel_close(channel);
    assert_string_equal(fates, durable ? "ss" : "sa");
    EXPECT_OK(kt_channel_open(type, &context, &channel, &err));
    assert_string_equal(take(0, 10), durable ? "3" : "");
}

enum {
    THREADS = 3,
    EACH = 2000
};

static atomic_int deliveries[THREADS * EACH], delivered;

static void *produce(void *arg)
{
    uint64_t seed = *(uint64_t *)arg;
    for (int at = (int)seed * EACH, end = at + EACH, count; at < end; at += count) {
        count = 1 + random_below(&seed, end - at < 50 ? end - at : 50);
        EXPECT_OK(put_by(at, count, KT_NEVER, &err));
    }
    return NULL;
}

static void *consume(void *arg)
{
    uint64_t seed = *(uint64_t *)arg;
    kt_take *mine = &takes[seed];
    kt_bell *wake;
    EXPECT_OK(kt_bell_open(&wake, &err));
    EXPECT_OK(kt_channel_watch(channel, wake, &err));
    for (; delivered < THREADS * EACH; kt_bell_clear(wake)) {
        EXPECT_OK(kt_channel_take(channel, 1 + (size_t)random_below(&seed, 50), mine, &err));
        if (mine->count == 0)
            (void)kt_bell_wait(wake, kt_deadline(10));
        if (random_below(&seed, 4) == 0)
            kt_channel_rollback(channel, mine);
        for (size_t i = 0; i < mine->count; i++, delivered++)
            deliveries[number_of(&mine->events[i])]++;
        kt_channel_commit(channel, mine);
    }
    kt_channel_unwatch(channel, wake);
    kt_bell_close(wake);
    return NULL;
}

static void racing_threads_deliver_each_event_once(void **state)
{
    (void)state;
    open_with(120, 50, "");
    pthread_t threads[2 * THREADS];
    uint64_t seeds[THREADS] = {0, 1, 2};
    delivered = 0;
    for (int i = 0; i < 2 * THREADS; i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, i % 2 ? produce : consume, &seeds[i / 2]), 0);
    for (int i = 0; i < 2 * THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS * EACH; i++)
        assert_int_equal(atomic_exchange(&deliveries[i], 0), 1);
    assert_int_equal(kt_channel_size(channel), 0);
}

static void the_memory_channel_weighs_bodies(void **state)
{
    (void)state;
    open_with(100, 100, "a.channels.c.byteCapacity=1000\n"); /* 8 slots, after the 20% */
    put(0, 3);                                               /* a slot each */
    put(3, 2);                                               /* two each */
    EXPECT_ERROR(put_by(5, 1, 0, &err), KT_ETIMEOUT, "is full");
    put(6, 1);
    take(0, 100);
    kt_channel_commit(channel, &takes[0]);
    put(0, 50); /* or else it would wait for ever */
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest contract[] = {
        TEST(takes_come_in_order_across_puts),
        TEST(rolled_back_events_come_first_and_in_order),
        TEST(empty_and_large_bodies_pass),
        TEST(a_put_is_whole_or_refused),
        TEST(small_puts_do_not_pass_a_waiting_one),
        TEST(a_failed_put_wakes_the_one_that_waits_for_its_room),
        TEST(watchers_hear_of_puts_and_rollbacks),
        TEST(a_chunk_is_safe_only_when_a_crash_cannot_lose_it),
        TEST(racing_threads_deliver_each_event_once),
    };
    const struct CMUnitTest memory[] = {TEST(the_memory_channel_weighs_bodies)};
    int failures = 0;
    for (size_t i = 0; (type = kt_channel_types[i]); i++) {
        if (type->start_fetching) /* it needs a broker: see test_kafka_channel.c */
            continue;
        failures += cmocka_run_group_tests_name(type->component.java_class, contract, NULL, NULL);
        if (kt_ends_with(type->component.java_class, ".MemoryChannel"))
            failures += cmocka_run_group_tests(memory, NULL, NULL);
    }
    return failures;
}
