/*
 * Seeded histories of one outbox, a network and a partition's brokers, each audited against the
 * log. KT_OUTBOX_HISTORIES sets how many of each kind.
 */
#include "base/clock.h"
#include "base/error.h"
#include "outbox_log.h"
#include "protocol/batch.h"
#include "protocol/error_code.h"
#include "seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    STEPS = 600,
    MAX_IN_FLIGHT = 5,
    MAX_STRAYS = 8,
};

typedef struct {
    kt_direct_batch *batch;
    wire_batch wire;
    int32_t broker;
    kt_produce_response_partition answer;
} request;

static struct {
    uint64_t seed;
    model_log log;
    int32_t leader, believed_leader;
    bool topic_missing;
    int32_t batch_scale;
    int64_t last_producer_id;

    request requests[MAX_IN_FLIGHT]; /* the connection; the first `served` have their answers */
    int request_count, served;
    wire_batch strays[MAX_STRAYS]; /* of cut connections, and a broker may yet act on them */
    int stray_count;
} world;

/* Proof that the histories reach what they are meant to. */
static struct {
    int duplicates, splits, wraps, bumps, new_ids, expired_in_flight, overtaken, stranded;
} seen;

static int below(int bound)
{
    return random_below(&world.seed, bound);
}

static void send_records(void)
{
    if (!rig.queued || !rig.queued->next)
        rig_send(world.batch_scale + below(8 * world.batch_scale));
}

static void transmit(void)
{
    if (rig.rules.producer_id == KT_NO_PRODUCER_ID && below(2)) {
        rig.rules.producer_id = ++world.last_producer_id;
        seen.new_ids++;
    }
    bool ready = kt_outbox_ready_at(rig.outbox, world.believed_leader, true) <= rig.now;
    kt_direct_batch *batch = kt_outbox_next(rig.outbox, world.believed_leader, SIZE_MAX, rig.now);
    assert_true(rig.out_of_memory || ready == (batch != NULL));
    if (!batch)
        return;
    assert_true(world.request_count < rig.settings.producer.max_in_flight);
    assert_true(world.request_count == 0 || world.requests[0].broker == world.believed_leader);
    wire_batch wire = rig_wire(batch);
    assert_int_equal(wire.producer_id >= 0 && wire.epoch >= 0 && wire.sequence >= 0,
                     rig.settings.producer.idempotent);
    seen.wraps += (int64_t)wire.sequence + wire.records.count > INT32_MAX;
    seen.bumps += wire.sequence == 0 && wire.epoch > rig.rules.producer_epoch;
    world.requests[world.request_count++] =
        (request){.batch = batch, .wire = wire, .broker = world.believed_leader};
}

/* The broker says `before` instead of appending, or `after` in spite of having done so. */
static void serve_with(int16_t before, int16_t after)
{
    if (world.served == world.request_count)
        return;
    request *next = &world.requests[world.served++];
    if (world.topic_missing)
        before = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
    else if (next->broker != world.leader)
        before = KT_ERR_NOT_LEADER_OR_FOLLOWER;
    next->answer.error_code = before;
    if (before == KT_ERR_NONE)
        next->answer = log_append(&world.log, &next->wire);
    if (next->answer.error_code == KT_ERR_NONE)
        next->answer.error_code = after;
}

static void serve(void)
{
    serve_with(KT_ERR_NONE, KT_ERR_NONE);
}

static void serve_badly(void)
{
    static const int16_t late[] = {KT_ERR_REQUEST_TIMED_OUT, KT_ERR_NOT_LEADER_OR_FOLLOWER,
                                   KT_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND,
                                   KT_ERR_KAFKA_STORAGE_ERROR};
    if (below(2))
        serve_with(KT_ERR_NOT_ENOUGH_REPLICAS, KT_ERR_NONE);
    else
        serve_with(KT_ERR_NONE, late[below(KT_COUNT(late))]);
}

static void serve_fatally(void)
{
    if (below(3))
        serve_with(KT_ERR_INVALID_RECORD, KT_ERR_NONE);
    else
        serve_with(KT_ERR_NONE, KT_ERR_UNKNOWN_SERVER_ERROR);
}

static void receive(void)
{
    if (world.served == 0)
        return;
    request done = world.requests[0];
    world.served--;
    memmove(world.requests, world.requests + 1, (size_t)--world.request_count * sizeof done);
    if (kt_outbox_answer(rig.outbox, done.batch, &done.answer, rig.now))
        world.believed_leader = world.leader;
}

static void cut_connection(void)
{
    static const kt_error cause = {.code = KT_EUNREACHABLE, .message = "cut"};
    int sent = world.served + below(world.request_count - world.served + 1);
    for (int i = 0; i < world.request_count; i++) {
        if (i >= world.served && i < sent && world.stray_count < MAX_STRAYS)
            world.strays[world.stray_count++] = world.requests[i].wire;
        kt_outbox_lost(rig.outbox, world.requests[i].batch, i < sent, &cause, rig.now);
    }
    world.request_count = world.served = 0;
}

static void serve_stray(void)
{
    if (world.stray_count == 0)
        return;
    wire_batch *stray = &world.strays[below(world.stray_count)];
    if (!world.topic_missing)
        log_append(&world.log, stray);
    *stray = world.strays[--world.stray_count];
}

static void pass_time(void)
{
    rig.now += below(120);
    int64_t reported = rig.records_reported;
    assert_true(kt_outbox_expire(rig.outbox, rig.now) > rig.now);
    seen.expired_in_flight += world.request_count > 0 && rig.records_reported > reported;
    world.topic_missing = rig.out_of_memory = false;
}

static void move_leader(void)
{
    world.leader = below(3);
    if (below(2))
        world.believed_leader = world.leader;
}

static void change_size_limit(void)
{
    world.log.max_records = world.batch_scale * (2 + below(12));
}

static void remake_topic(void)
{
    log_empty(&world.log);
    world.topic_missing = below(2);
}

/* No client could tell a retry from a new batch after this, so it spares unsettled writes. */
static void expire_producer_state(void)
{
    record_range unreported = {rig.records_reported, INT32_MAX};
    for (; unreported.first < rig.records_sent; unreported.first += INT32_MAX)
        if (log_holds(&world.log, unreported))
            return;
    for (int i = world.served; i < world.request_count; i++)
        if (log_holds(&world.log, world.requests[i].wire.records))
            return;
    world.stray_count = 0;
    kt_sequences_clear(&world.log.sequences);
}

static void run_out_of_memory(void)
{
    rig.out_of_memory = true;
}

static void deny_access(void)
{
    kt_outbox_fail(rig.outbox, &(kt_error){.code = KT_EDENIED, .message = "denied"});
}

typedef enum {
    ROUTINE,
    PASSING, /* no record may fail of it */
    GRAVE,
} severity;

static const struct {
    void (*act)(void);
    int weight;
    severity severity;
} events[] = {
    {send_records, 60, ROUTINE},
    {transmit, 90, ROUTINE},
    {serve, 60, ROUTINE},
    {receive, 60, ROUTINE},
    {pass_time, 30, ROUTINE},
    {serve_badly, 10, PASSING},
    {cut_connection, 8, PASSING},
    {serve_stray, 4, PASSING},
    {move_leader, 3, PASSING},
    {serve_fatally, 5, GRAVE},
    {change_size_limit, 3, GRAVE},
    {remake_topic, 4, GRAVE},
    {expire_producer_state, 10, GRAVE},
    {run_out_of_memory, 1, GRAVE},
    {deny_access, 1, GRAVE},
};

/* Each history leaves some faults out, so that the others get to act in depth. */
static void play(severity worst)
{
    uint64_t omitted = random_bits(&world.seed);
    for (int step = 0; step < STEPS;) {
        int i = below(KT_COUNT(events));
        if (events[i].severity > worst || (events[i].severity != ROUTINE && (omitted >> i & 1)) ||
            below(90) >= events[i].weight)
            continue;
        events[i].act();
        step++;
    }
}

static void drain(void)
{
    for (int turn = 0; !kt_outbox_is_idle(rig.outbox); turn++) {
        assert_true(turn < 5000);
        pass_time();
        transmit();
        serve();
        receive();
    }
}

static void begin(uint64_t seed, severity worst, bool idempotent)
{
    rig_open();
    memset(&world, 0, sizeof world);
    world.seed = rig.rules.jitter = seed;
    world.last_producer_id = rig.rules.producer_id;
    world.batch_scale = below(3) ? 1 : 1 << 26;
    world.log.sequences.population = &world.log.population;
    world.log.refuses_strangers = worst == GRAVE && below(3) == 0;
    change_size_limit();

    kt_producer_settings *settings = &rig.settings.producer;
    settings->idempotent = idempotent;
    settings->max_in_flight = below(4) ? MAX_IN_FLIGHT : 1 + below(MAX_IN_FLIGHT);
    settings->delivery_timeout_ms = worst == GRAVE && below(2) ? 100 + below(1000) : INT32_MAX;
    settings->retries = worst == GRAVE && below(4) == 0 ? idempotent + below(3) : INT32_MAX;
    rig.rules.producer_epoch = below(2) ? 0 : (int16_t)(INT16_MAX - below(3));
}

static const char *judge(severity worst, bool idempotent)
{
    if (rig.reports[rig.report_count - 1].error.code != KT_OK)
        return "the partition did not recover";
    for (size_t i = 0; i < rig.report_count; i++) {
        const kt_error *error = &rig.reports[i].error;
        if (error->code != KT_OK && worst == PASSING)
            return error->message;
        seen.overtaken += strstr(error->message, "written first") != NULL;
        seen.stranded += strstr(error->message, "could duplicate") != NULL;
    }
    seen.duplicates += world.log.duplicates;
    seen.splits += rig.splits;
    return log_audit(&world.log, idempotent);
}

static void run_histories(severity worst, bool idempotent)
{
    const char *given = getenv("KT_OUTBOX_HISTORIES");
    unsigned long runs = given                          ? strtoul(given, NULL, 10)
                         : worst == GRAVE && idempotent ? 2000
                                                        : 300;
    memset(&seen, 0, sizeof seen);
    for (unsigned long seed = 1; seed <= runs; seed++) {
        begin(seed, worst, idempotent);
        play(worst);
        drain();
        while (world.stray_count > 0)
            serve_stray();

        rig.settings.producer.delivery_timeout_ms = rig.settings.producer.retries = INT32_MAX;
        world.believed_leader = world.leader;
        rig_send(1);
        drain();
        const char *fault = judge(worst, idempotent);
        if (fault)
            fail_msg("seed %lu: %s", seed, fault);
        rig_close();
        kt_sequences_clear(&world.log.sequences);
    }
}

static void passing_faults_cost_no_record(void **state)
{
    (void)state;
    run_histories(PASSING, true);
    assert_true(seen.duplicates > 0 && seen.splits > 0 && seen.wraps > 0);
}

static void grave_faults_neither_duplicate_nor_reorder(void **state)
{
    (void)state;
    run_histories(GRAVE, true);
    assert_true(seen.bumps > 0 && seen.new_ids > 0 && seen.expired_in_flight > 0);
    assert_true(seen.overtaken > 0 && seen.stranded > 0);
}

static void reports_are_true_without_idempotence(void **state)
{
    (void)state;
    run_histories(PASSING, false);
    run_histories(GRAVE, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passing_faults_cost_no_record),
        cmocka_unit_test(grave_faults_neither_duplicate_nor_reorder),
        cmocka_unit_test(reports_are_true_without_idempotence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
