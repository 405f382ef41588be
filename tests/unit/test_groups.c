/* The group state machine and offset retention, on a clock that the test moves. */
#include "base/clock.h"
#include "broker/groups/retention.h"
#include "tests/unit/seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum {
    SESSION_MS = 10000,
    REBALANCE_MS = 8000,
    DELAY_MS = 3000,
    RETENTION_MS = 100000,
};

typedef struct {
    char id[64];
    const char *instance_id;
    int32_t generation;
    bool waiting;
} client;

static int64_t now;
static kt_group_host host;
static kt_group *group;

static int64_t read_clock(void)
{
    return now;
}

static kt_uuid next_id(void)
{
    static uint64_t count;
    kt_uuid id = {0};
    count++;
    memcpy(id.bytes, &count, sizeof count);
    return id;
}

static void answer_join(void *waiter, const kt_group *from, const kt_join_answer *answer)
{
    client *c = waiter;
    assert_true(c->waiting);
    c->waiting = false;
    bool keeps_id = !answer->error || answer->error == KT_ERR_MEMBER_ID_REQUIRED;
    snprintf(c->id, sizeof c->id, "%s", keeps_id ? answer->member_id : "");
    if (!answer->error)
        c->generation = from->generation;
}

static void answer_sync(void *waiter, const kt_group *from, int16_t error, kt_bytes assignment)
{
    (void)assignment;
    client *c = waiter;
    assert_true(c->waiting);
    assert_true(error || from->state == KT_GROUP_STABLE);
    c->waiting = false;
}

static void ignore_schedule(kt_group *scheduled)
{
    (void)scheduled;
}

static void ignore_report(const kt_group *from, const char *member_id, const char *event)
{
    (void)from, (void)member_id, (void)event;
}

static void check_restorable(kt_group *settled)
{
    kt_writer saved = {0};
    kt_group_save(settled, &saved);
    kt_group *copy = kt_group_new(&host, "copy");
    assert_int_equal(kt_group_restore(copy, (kt_bytes){saved.data, saved.len}, NULL), KT_OK);
    assert_int_equal(copy->state, settled->state);
    assert_int_equal(copy->members.count, settled->members.count);
    kt_group_free(copy);
    kt_writer_free(&saved);
}

static int set_up(void **state)
{
    (void)state;
    now = 1;
    host = (kt_group_host){.initial_delay_ms = DELAY_MS,
                           .max_members = 5,
                           .max_bytes = 1 << 20,
                           .now_ms = read_clock,
                           .epoch_ms = read_clock,
                           .random_id = next_id,
                           .answer_join = answer_join,
                           .answer_sync = answer_sync,
                           .schedule = ignore_schedule,
                           .settled = check_restorable,
                           .report = ignore_report};
    group = kt_group_new(&host, "group");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    kt_group_free(group);
    return host.bytes != 0;
}

/* Ticks only when the group asked to, so a deadline that it failed to schedule is missed. */
static void pass_time(int64_t ms)
{
    int64_t end = now + ms;
    while (group->wake_at <= end) {
        now = group->wake_at > now ? group->wake_at : now;
        kt_group_tick(group);
    }
    now = end;
}

/* Subscribes to the topic "t". `choice` selects among overlapping lists of protocols. */
static void join(client *c, int16_t version, int choice)
{
    static const char subscription[] = "\0\0\0\0\0\1\0\1t";
    kt_bytes metadata = {subscription, sizeof subscription - 1};
    kt_member_protocol protocols[] = {{"x", metadata}, {"y", metadata}, {"z", metadata}};
    char id[sizeof c->id];
    kt_join_group_request body = {
        .member_id = strcpy(id, c->id),
        .group_instance_id = c->instance_id,
        .session_timeout_ms = SESSION_MS,
        .rebalance_timeout_ms = REBALANCE_MS,
        .protocol_type = KT_CONSUMER_PROTOCOL_TYPE,
        .protocols = {.items = protocols + choice % 2, .count = (size_t)(2 - choice / 2)}};
    c->waiting = true;
    kt_group_join(group, &(kt_join){&body, version, "client", "/127.0.0.1", c});
}

static void sync_group(client *c)
{
    kt_sync_group_request body = {
        .member_id = c->id, .group_instance_id = c->instance_id, .generation_id = c->generation};
    c->waiting = true;
    kt_group_sync(group, &body, c);
}

static int16_t heartbeat(const client *c)
{
    return kt_group_heartbeat(group, &(kt_heartbeat_request){.member_id = c->id,
                                                             .group_instance_id = c->instance_id,
                                                             .generation_id = c->generation});
}

static void leave(const client *c)
{
    kt_leave_group_response_member leaver = {.member_id = c->id,
                                             .group_instance_id = c->instance_id};
    kt_group_leave(group, &leaver, 1);
}

static void become_only_member(client *c)
{
    join(c, 3, 0);
    pass_time(DELAY_MS);
    sync_group(c);
    assert_int_equal(group->state, KT_GROUP_STABLE);
}

static void newcomers_extend_the_first_wait_up_to_the_rebalance_timeout(void **state)
{
    (void)state;
    client clients[4] = {0};
    join(&clients[0], 3, 0);
    for (size_t i = 1; i < 4; i++) {
        pass_time(2500);
        join(&clients[i], 3, 0);
    }
    pass_time(REBALANCE_MS - 3 * 2500 - 1);
    assert_true(clients[0].waiting);
    pass_time(1);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(clients[i].generation, 1);
}

static void a_session_lasts_from_the_latest_heartbeat(void **state)
{
    (void)state;
    client c = {0};
    become_only_member(&c);
    for (int i = 0; i < 3; i++) {
        pass_time(SESSION_MS - 1);
        assert_int_equal(heartbeat(&c), KT_ERR_NONE);
    }
    pass_time(SESSION_MS);
    assert_int_equal(heartbeat(&c), KT_ERR_UNKNOWN_MEMBER_ID);
}

static void apply(kt_offset_table *table, kt_change *change)
{
    kt_bytes bytes = {change->out.data, change->out.len};
    assert_int_equal(kt_offset_table_apply(table, bytes, NULL), KT_OK);
    kt_writer_free(&change->out);
}

/* Returns how many topics still have offsets. */
static size_t expire(kt_offset_table *table)
{
    kt_change change;
    kt_change_begin(&change, table, group->name);
    kt_expire_offsets(group, RETENTION_MS, now, &change);
    apply(table, &change);
    return change.group->topics.count;
}

static void subscribed_offsets_are_retained_from_when_the_group_empties(void **state)
{
    (void)state;
    client c = {0};
    become_only_member(&c);
    kt_offset_table table = {0};
    kt_change change;
    kt_change_begin(&change, &table, group->name);
    kt_committed offset = {.committed_at = now, .expires_at = -1};
    kt_change_commit(&change, "t", next_id(), &offset);
    kt_change_commit(&change, "unsubscribed", next_id(), &offset);
    apply(&table, &change);

    now += RETENTION_MS - 1;
    assert_int_equal(expire(&table), 2);
    now += 1;
    assert_int_equal(expire(&table), 1);
    assert_non_null(kt_stored_offset(table.groups.items[0], "t", 0));
    leave(&c);
    now += RETENTION_MS - 1;
    assert_int_equal(expire(&table), 1);
    now += 1;
    assert_int_equal(expire(&table), 0);
    kt_offset_table_free(&table);
}

static void act_at_random(client *c, uint64_t *seed)
{
    int action = random_below(seed, 16);
    kt_member *waiting = kt_group_find_waiter(group, c);
    assert_int_equal(c->waiting, waiting != NULL);
    if (action == 0) { /* It restarts. */
        if (waiting)
            waiting->waiter = NULL;
        *c = (client){.instance_id = c->instance_id};
    } else if (action == 1) {
        leave(c);
    } else if (action == 2) {
        pass_time(random_below(seed, SESSION_MS));
    } else if (action < 5 || c->waiting) {
        heartbeat(c);
    } else if (action < 11) {
        join(c, action % 2 ? 3 : 9, action == 5 ? random_below(seed, 4) : 0);
    } else {
        sync_group(c);
    }
}

static void check_invariants(void)
{
    if (group->state == KT_GROUP_PREPARING_REBALANCE)
        return;
    assert_int_equal(group->state == KT_GROUP_EMPTY, group->members.count == 0);
    for (size_t i = 0; i < group->members.count; i++)
        assert_non_null(kt_member_find_protocol(group->members.items[i], group->protocol));
}

static void any_order_of_events_answers_everyone_once(void **state)
{
    (void)state;
    uint64_t seed = 4;
    client clients[6] = {{.instance_id = "one"}, {.instance_id = "one"}, {.instance_id = "two"}};
    size_t seen[KT_GROUP_STABLE + 1] = {0};
    for (int round = 0; round < 1000; round++) {
        for (int step = 0; step < 200; step++) {
            act_at_random(&clients[random_below(&seed, 6)], &seed);
            seen[group->state]++;
            check_invariants();
        }
        pass_time(10 * SESSION_MS);
        assert_int_equal(group->bytes, 0);
        assert_int_equal(group->wake_at, KT_NEVER);
        for (size_t i = 0; i < 6; i++)
            assert_false(clients[i].waiting);
    }
    for (size_t i = 0; i <= KT_GROUP_STABLE; i++)
        assert_true(seen[i] > 100);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(newcomers_extend_the_first_wait_up_to_the_rebalance_timeout),
        TEST(a_session_lasts_from_the_latest_heartbeat),
        TEST(subscribed_offsets_are_retained_from_when_the_group_empties),
        TEST(any_order_of_events_answers_everyone_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
