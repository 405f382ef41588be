/* From a source's chunk to real memory channels, through scripted interceptors and a selector. */
#include "agent/outlet.h"
#include "base/error.h"
#include "expect.h"

#include <pthread.h>
#include <sched.h>

enum {
    CHANNELS = 3
};

static const char base[] = "a.sources = r\na.channels = c0 c1 c2\n"
                           "a.sources.r.type = seq\na.sources.r.channels = c0 c1 c2\n"
                           "a.channels.c0.type = memory\na.channels.c1.type = memory\n"
                           "a.channels.c2.type = memory\na.channels.c2.keep-alive = 0\n";

#define SELECTOR "a.sources.r.selector."
#define BY_K SELECTOR "type = multiplexing\n" SELECTOR "header = k\n"
#define SMALL(channel)                                                                             \
    "a.channels." channel ".capacity = 2\na.channels." channel ".transactionCapacity = 2\n"

typedef struct {
    kt_flow *flow;
    kt_flow_interceptor interceptor;
    kt_bell *stop;
    kt_counters counters;
    kt_component source, contexts[CHANNELS];
    kt_channel *channels[CHANNELS];
    kt_outlet outlet;
    atomic_int safe, unsafe;
} rig;

static int failures_left;

static kt_status open_nothing(const kt_component *context, void **out, kt_error *err)
{
    (void)context, (void)err;
    *out = NULL;
    return KT_OK;
}

/* Drops "-", doubles "+", and then fails if it is to. */
static kt_status follow_script(void *state, kt_chunk *chunk, kt_error *err)
{
    (void)state;
    kt_event came[16];
    size_t count = kt_chunk_count(chunk);
    memcpy(came, kt_chunk_events(chunk), count * sizeof *came);
    kt_chunk_truncate(chunk, 0);
    for (size_t i = 0; i < count; i++)
        for (int n = kt_span_is(came[i].body, "+") + !kt_span_is(came[i].body, "-"); n > 0; n--)
            assert_true(kt_chunk_add(chunk, came[i]));
    return failures_left-- > 0 ? kt_fail_nomem(err) : KT_OK;
}

static void open_rig(rig *r, const char *text, bool scripted)
{
    static const kt_interceptor_type script = {.open = open_nothing, .intercept = follow_script};
    kt_flow_request request = {.agent = "a",
                               .files = (const char *[]){"base", "case"},
                               .texts = (kt_span[]){kt_span_of(base), kt_span_of(text)},
                               .file_count = 2};
    memset(r, 0, sizeof *r);
    failures_left = 0;
    EXPECT_OK(kt_flow_load(&request, &r->flow, &err));
    assert_true(r->flow->would_start);
    EXPECT_OK(kt_bell_open(&r->stop, &err));
    r->source = (kt_component){.name = "r", .counters = &r->counters, .stop = r->stop};
    for (size_t i = 0; i < CHANNELS; i++) {
        const kt_flow_channel *planned = &r->flow->channels[i];
        r->contexts[i] = r->source;
        r->contexts[i].name = planned->part.name;
        r->contexts[i].conf = planned->part.conf;
        EXPECT_OK(kt_channel_open(planned->type, &r->contexts[i], &r->channels[i], &err));
    }
    r->interceptor = (kt_flow_interceptor){.part.name = (char *)"i", .type = &script};
    r->flow->sources->interceptors = &r->interceptor;
    r->flow->sources->interceptor_count = scripted;
    EXPECT_OK(kt_outlet_open(&r->outlet, r->flow->sources, &r->source, r->channels, r->stop, &err));
}

static void close_rig(rig *r)
{
    for (size_t i = 0; i < CHANNELS; i++)
        kt_channel_close(r->channels[i]);
    kt_outlet_close(&r->outlet);
    kt_bell_close(r->stop);
    kt_flow_free(r->flow);
}

static void on_settled(void *context, bool safe)
{
    rig *r = context;
    atomic_fetch_add(safe ? &r->safe : &r->unsafe, 1);
}

/* An event for each character, which is its body and, unless it is '.', its header k. */
static kt_chunk *chunk_of(rig *r, const char *letters)
{
    kt_chunk *chunk = kt_chunk_new(0, 0);
    for (; *letters; letters++) {
        kt_span letter = kt_chunk_copy(chunk, letters, 1);
        kt_event_header *header = kt_chunk_alloc(chunk, sizeof *header);
        *header = (kt_event_header){kt_span_of("k"), letter};
        assert_true(kt_chunk_add(chunk, (kt_event){letter, header, *letters != '.'}));
    }
    kt_chunk_on_settled(chunk, on_settled, r);
    return chunk;
}

/* Commits one take. An event that has lost its header shows as '.'. */
static void take_letters(kt_channel *channel, kt_buffer *out)
{
    kt_take take = {0};
    (void)kt_channel_take(channel, SIZE_MAX, &take, NULL);
    for (size_t i = 0; i < take.count; i++) {
        const kt_span *value = kt_event_header_value(&take.events[i], "k");
        bool agrees = value && value->at[0] == take.events[i].body.at[0];
        kt_buffer_append(out, agrees ? value->at : ".", 1);
    }
    kt_channel_commit(channel, &take);
    kt_take_free(&take);
}

static void expect_taken(rig *r, size_t channel, const char *expected)
{
    kt_buffer got = {0};
    while (kt_channel_size(r->channels[channel]) > 0)
        take_letters(r->channels[channel], &got);
    assert_string_equal(kt_buffer_text(&got), expected);
    kt_buffer_free(&got);
}

static void a_chunk_settles_with_its_last_required_channel(void **state)
{
    (void)state;
    rig r;
    open_rig(&r,
             BY_K SELECTOR "mapping.a = c0\n" SELECTOR "mapping.b = c1 c0\n" SELECTOR
                           "optional.c = c2 c0",
             false);
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "acb.xab"), 3));
    expect_taken(&r, 0, "acbab");
    assert_int_equal(r.safe, 0);
    expect_taken(&r, 1, "bb");
    assert_int_equal(r.safe, 1);
    expect_taken(&r, 2, "c");
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_UNROUTED), 2);
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_ACCEPTED), 7);

    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "ab"), 3));
    expect_taken(&r, 0, "ab");
    close_rig(&r);
    assert_int_equal(r.safe, 1);
    assert_int_equal(r.unsafe, 1);
}

static void an_optional_channel_holds_nothing_up(void **state)
{
    (void)state;
    rig r;
    open_rig(&r, SELECTOR "optional = c2 c1\n" SMALL("c2"), false);
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "abcde"), 2));
    EXPECT_OK(kt_outlet_offer(&r.outlet, chunk_of(&r, "f"), &err));
    expect_taken(&r, 0, "abcdef");
    assert_int_equal(r.safe, 2);
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_OPTIONAL_MISS), 4);
    expect_taken(&r, 2, "ab");
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "g"), 2));
    expect_taken(&r, 2, "g");
    expect_taken(&r, 1, "abcdefg");
    close_rig(&r);
}

static void a_refusal_abandons_the_chunk(void **state)
{
    (void)state;
    rig r;
    open_rig(&r, BY_K SELECTOR "mapping.a = c0\n" SELECTOR "default = c2\n" SMALL("c2"), true);
    EXPECT_OK(kt_outlet_offer(&r.outlet, chunk_of(&r, "xaaay"), &err));
    EXPECT_ERROR(kt_outlet_offer(&r.outlet, chunk_of(&r, "a-z"), &err), KT_ETIMEOUT, "c2 is full");
    kt_bell_ring(r.stop);
    assert_false(kt_outlet_send(&r.outlet, chunk_of(&r, "aaaz"), 2));
    assert_int_equal(r.outlet.unsent, 2);
    expect_taken(&r, 0, "aaaaaaa");
    expect_taken(&r, 2, "xy");
    assert_int_equal(r.safe, 1);
    assert_int_equal(r.unsafe, 2);
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_FILTERED), 0);
    close_rig(&r);
}

static void dropped_and_split_events_settle(void **state)
{
    (void)state;
    rig r;
    open_rig(&r, "a.channels.c1.transactionCapacity = 3", true);
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "--"), 3));
    assert_int_equal(r.safe, 1);
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "--a--"), 3));
    EXPECT_OK(kt_outlet_offer(&r.outlet, chunk_of(&r, "+b+"), &err));
    for (size_t i = 0; i < CHANNELS; i++) {
        assert_int_equal(r.safe, 1);
        expect_taken(&r, i, "a++b++");
    }
    assert_int_equal(r.safe, 3);
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_FILTERED), 6);
    assert_int_equal(kt_counted(&r.counters, KT_EVENT_ACCEPTED), 10);
    close_rig(&r);
}

static void a_failed_chain_starts_again_from_the_same_events(void **state)
{
    (void)state;
    rig r;
    open_rig(&r, "", true);
    failures_left = 2;
    EXPECT_ERROR(kt_outlet_offer(&r.outlet, chunk_of(&r, "x"), &err), KT_ENOMEM, "interceptor i");
    assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "a+--"), 9));
    expect_taken(&r, 0, "a++");
    assert_int_equal(r.unsafe, 1);
    close_rig(&r);
}

enum {
    ROUNDS = 300,
    LETTERS_A_ROUND = 3
};

typedef struct {
    kt_channel *channel;
    kt_buffer got;
    pthread_t thread;
} taker;

static void *take_all(void *argument)
{
    taker *own = argument;
    for (; own->got.len < (size_t)ROUNDS * LETTERS_A_ROUND; sched_yield())
        take_letters(own->channel, &own->got);
    return NULL;
}

static void order_and_settlement_hold_across_threads(void **state)
{
    (void)state;
    static const char *const expected[] = {"abc", "bde"};
    rig r;
    open_rig(&r,
             BY_K SELECTOR "mapping.a = c0\n" SELECTOR "mapping.b = c0 c1\n" SELECTOR
                           "mapping.c = c0\n" SELECTOR "default = c1\n",
             true);
    taker takers[] = {{.channel = r.channels[0]}, {.channel = r.channels[1]}};
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&takers[i].thread, NULL, take_all, &takers[i]), 0);
    for (size_t round = 0; round < ROUNDS; round++)
        assert_true(kt_outlet_send(&r.outlet, chunk_of(&r, "ab-dce"), 1 + round % 5));
    for (size_t i = 0; i < 2; i++) {
        pthread_join(takers[i].thread, NULL);
        for (size_t at = 0; at < takers[i].got.len; at += LETTERS_A_ROUND)
            assert_memory_equal(takers[i].got.data + at, expected[i], LETTERS_A_ROUND);
        kt_buffer_free(&takers[i].got);
    }
    assert_int_equal(r.safe, ROUNDS);
    close_rig(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_settles_with_its_last_required_channel),
        cmocka_unit_test(an_optional_channel_holds_nothing_up),
        cmocka_unit_test(a_refusal_abandons_the_chunk),
        cmocka_unit_test(dropped_and_split_events_settle),
        cmocka_unit_test(a_failed_chain_starts_again_from_the_same_events),
        cmocka_unit_test(order_and_settlement_hold_across_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
