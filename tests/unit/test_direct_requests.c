/* Which batches a Produce request takes, how it is framed, and which responses are believed. */
#include "base/clock.h"
#include "base/error.h"
#include "expect.h"
#include "producer/direct/sender.h"

#include <stdlib.h>

enum {
    PARTITIONS = 6,
    VALUE_SIZE = 1000,
    LINGER_MS = 600000
};

static const kt_route routes[] = {{"pears", 0}, {"apples", 1}};

/* One link that leads every partition. A slot's index is topic * PARTITIONS + partition. */
typedef struct {
    kt_settings settings;
    kt_sender sender;
    kt_link *link;
    kt_slot slots[KT_COUNT(routes) * PARTITIONS];
    kt_produce_call call;
} rig;

static int open_rig(void **state)
{
    rig *r = *state = calloc(1, sizeof *r);
    assert_non_null(r);
    r->settings.producer = (kt_producer_settings){
        .acks = 1,
        .max_in_flight = 100,
        .linger_ms = LINGER_MS,
        .batch_size = VALUE_SIZE,
        .buffer_memory = 1 << 20,
        .max_request_size = 1 << 20,
    };
    r->sender.settings = &r->settings;
    EXPECT_OK(kt_accumulator_open(&r->settings, -1, &r->sender.accumulator, &err));
    kt_slots_init(&r->sender);
    r->link = kt_link_new(&(kt_leader){.id = 1});
    assert_non_null(r->link);
    return 0;
}

static int close_rig(void **state)
{
    rig *r = *state;
    for (size_t i = 0; i < KT_COUNT(r->slots); i++)
        kt_outbox_free(r->slots[i].outbox);
    kt_link_free(r->link);
    kt_accumulator_close(r->sender.accumulator);
    free(r->call.cargo);
    free(r);
    return 0;
}

/* A value of VALUE_SIZE fills a batch; a small one leaves it lingering. */
static void append(rig *r, size_t index, size_t size)
{
    static const char filler[VALUE_SIZE];
    kt_parcel parcel = {
        .record = {.partition = (int32_t)(index % PARTITIONS), .value = {filler, size}},
        .ticket = {.key_len = -1, .value_len = (int32_t)size},
    };
    kt_accumulator *accumulator = r->sender.accumulator;
    assert_int_equal(kt_accumulator_append(accumulator, &routes[index / PARTITIONS], &parcel, 1),
                     1);
    kt_slot *slot = &r->slots[index];
    kt_lane *lane = kt_accumulator_next_stirred(accumulator);
    if (!slot->outbox) {
        slot->outbox = kt_outbox_new(&r->sender.rules, lane);
        TAILQ_INSERT_TAIL(&r->link->queue, slot, in_queue);
    }
    slot->ready_at = kt_outbox_ready_at(slot->outbox, r->link->broker.id, false);
}

/* The next request's slots, as letters from 'a'. */
static const char *load(rig *r)
{
    static char letters[KT_COUNT(r->slots) + 1];
    r->call.count = 0;
    kt_link_load(&r->sender, r->link, &r->call, kt_now_ms());
    for (size_t i = 0; i < r->call.count; i++)
        letters[i] = (char)('a' + (r->call.cargo[i].slot - r->slots));
    letters[r->call.count] = '\0';
    return letters;
}

static void partitions_take_turns_when_requests_are_full(void **state)
{
    rig *r = *state;
    r->settings.producer.max_request_size = VALUE_SIZE * 5 / 2;
    for (size_t i = 0; i < 10; i++)
        append(r, i % 5, VALUE_SIZE);
    static const char *const expected[] = {"ab", "cd", "ea", "bc", "de", ""};
    for (size_t i = 0; i < KT_COUNT(expected); i++)
        assert_string_equal(load(r), expected[i]);
    assert_true(kt_link_ready_at(r->link) == KT_NEVER);
}

static void lingering_batches_ride_along_but_start_no_request(void **state)
{
    rig *r = *state;
    r->settings.producer.max_request_size = VALUE_SIZE * 3 / 2;
    append(r, 0, VALUE_SIZE / 2);
    append(r, 1, 10);
    assert_string_equal(load(r), "");
    append(r, 2, VALUE_SIZE);
    assert_string_equal(load(r), "cb");
    assert_string_equal(load(r), "");
}

static void frame(rig *r, int16_t version)
{
    r->call.header = (kt_request_header){KT_API_PRODUCE, version, 7, "test"};
    EXPECT_OK(kt_produce_frame(&r->call, 1, 1234, &r->link->space, &err));
}

static void expect_topic(const kt_produce_request_topic *topic, const char *name)
{
    assert_string_equal(topic->name, name);
    assert_int_equal(topic->partition_data.count, PARTITIONS);
    for (size_t i = 0; i < PARTITIONS; i++) {
        const kt_produce_request_partition *partition = &topic->partition_data.items[i];
        kt_reader batch = kt_reader_of(partition->records.data, partition->records.len);
        assert_int_equal(partition->index, i);
        kt_read_i64(&batch, "base_offset");
        size_t length = (size_t)kt_read_i32(&batch, "length");
        assert_true(length == batch.left && length > VALUE_SIZE);
    }
}

static void a_frame_groups_its_batches_by_topic_in_every_version(void **state)
{
    rig *r = *state;
    for (size_t i = 0; i < KT_COUNT(r->slots); i++)
        append(r, i * 5 % KT_COUNT(r->slots), VALUE_SIZE);
    load(r);
    const kt_api *api = kt_api_find(KT_API_PRODUCE);
    for (int16_t version = api->min_version; version <= api->max_version; version++) {
        frame(r, version);
        const kt_produce_space *space = &r->link->space;
        assert_int_equal(space->arena.size, 0); /* nothing came from the heap */
        kt_writer wire = {0};
        for (size_t i = 0; i < space->piece_count; i++)
            kt_write_raw(&wire, space->pieces[i].iov_base, space->pieces[i].iov_len);

        kt_reader in = kt_reader_of(wire.data, wire.len);
        assert_int_equal(kt_read_i32(&in, "size"), wire.len - 4);
        kt_arena arena = {0};
        kt_request_header header;
        void *body;
        EXPECT_OK(kt_request_header_read(&in, &arena, &header, &err));
        EXPECT_OK(kt_request_body_read(&in, &header, &arena, &body, &err));
        const kt_produce_request *request = body;
        assert_true(in.left == 0 && request->timeout_ms == 1234 && !request->transactional_id);
        assert_int_equal(request->topic_data.count, 2);
        expect_topic(&request->topic_data.items[0], "apples");
        expect_topic(&request->topic_data.items[1], "pears");
        kt_arena_free(&arena);
        kt_writer_free(&wire);
    }
}

typedef struct {
    const char *topic; /* NULL ends a list */
    int32_t partition;
    int64_t offset;
} answer;

static kt_status respond(rig *r, const answer *answers, kt_error *err)
{
    kt_arena arena = {0};
    kt_produce_response *response = kt_message_new(&arena, &kt_produce_response_schema);
    for (; answers->topic; answers++) {
        kt_produce_response_topic *topic = kt_items_add(&arena, &response->responses);
        kt_produce_response_partition *item = kt_items_add(&arena, &topic->partition_responses);
        topic->name = answers->topic;
        item->index = answers->partition;
        item->base_offset = answers->offset;
    }
    kt_writer wire = {0};
    assert_int_equal(kt_response_write(&wire, &r->call.header, response, err), KT_OK);
    kt_reader in = kt_reader_of(wire.data + 4, wire.len - 4);
    int32_t throttle_ms;
    kt_status rc = kt_produce_read(&r->call, &in, &r->link->space, &throttle_ms, err);
    kt_writer_free(&wire);
    kt_arena_free(&arena);
    return rc;
}

#define ANSWERS(...) ((const answer[]){__VA_ARGS__, {0}})

static void a_response_must_answer_each_batch_once(void **state)
{
    rig *r = *state;
    append(r, 3, VALUE_SIZE);
    append(r, PARTITIONS + 3, VALUE_SIZE);
    load(r);
    frame(r, 9);
    const answer pears = {"pears", 3, 10}, apples = {"apples", 3, 20};
    EXPECT_ERROR(respond(r, ANSWERS(pears), &err), KT_ECORRUPT, "leaves out apples-3");
    EXPECT_ERROR(respond(r, ANSWERS(pears, apples, pears), &err), KT_ECORRUPT, "pears-3 twice");
    EXPECT_ERROR(respond(r, ANSWERS(pears, {"apples", 4, 0}), &err), KT_ECORRUPT, "not written to");
    EXPECT_ERROR(respond(r, ANSWERS(pears, {"plums", 3, 0}), &err), KT_ECORRUPT, "not written to");
    EXPECT_ERROR(respond(r, ANSWERS(pears, {"apples", 3, INT64_MAX}), &err), KT_ECORRUPT,
                 "impossible offset");

    EXPECT_OK(respond(r, ANSWERS(pears, apples), &err));
    assert_int_equal(r->link->space.arena.size, 0);
    for (size_t i = 0; i < 2; i++) {
        const kt_cargo *cargo = &r->call.cargo[i];
        assert_int_equal(cargo->answer->base_offset, cargo->batch->route == &routes[0] ? 10 : 20);
    }
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(partitions_take_turns_when_requests_are_full),
        RIGGED(lingering_batches_ride_along_but_start_no_request),
        RIGGED(a_frame_groups_its_batches_by_topic_in_every_version),
        RIGGED(a_response_must_answer_each_batch_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
