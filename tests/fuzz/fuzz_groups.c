/*
 * Any bytes, as a stored change, a stored group or a subscription, are understood or refused. What
 * is understood can be written out and read back.
 */
#include "broker/groups/retention.h"
#include "protocol/subscription.h"
#include "tests/fuzz/require.h"

#include <stdlib.h>

static int64_t no_time(void)
{
    return 0;
}

static void ignore_group(kt_group *group)
{
    (void)group;
}

static void read_subscription(kt_bytes input)
{
    kt_arena arena = {0};
    kt_subscription_reader reader;
    kt_subscription_open(&reader, input);
    size_t topics = 0;
    while (kt_subscription_next(&reader, &arena))
        topics++;
    require(topics <= input.len / 2);
    kt_arena_free(&arena);
}

static void read_group(kt_bytes input)
{
    kt_group_host host = {.now_ms = no_time, .schedule = ignore_group};
    kt_group *group = kt_group_new(&host, "group");
    kt_group *copy = kt_group_new(&host, "copy");
    kt_error err;
    if (kt_group_restore(group, input, &err) == KT_OK) {
        kt_writer saved = {0};
        kt_group_save(group, &saved);
        require(kt_group_restore(copy, (kt_bytes){saved.data, saved.len}, &err) == KT_OK);
        require(copy->bytes == group->bytes && copy->state == group->state);
        kt_writer_free(&saved);

        kt_subscriptions subscriptions;
        kt_subscriptions_of(group, &subscriptions);
        kt_subscriptions_free(&subscriptions);
    }
    kt_group_free(group);
    kt_group_free(copy);
    require(host.bytes == 0);
}

static void read_change(kt_bytes input)
{
    kt_offset_table table = {0};
    kt_offset_table copy = {0};
    kt_error err;
    kt_offset_table_apply(&table, input, &err);
    for (size_t i = 0; i < table.groups.count; i++) {
        const kt_stored_group *group = table.groups.items[i];
        kt_change change;
        kt_change_begin(&change, &table, group->name);
        kt_change_restate(&change);
        require(change.out.len <= table.bytes);
        require(kt_offset_table_apply(&copy, (kt_bytes){change.out.data, change.out.len}, &err) ==
                KT_OK);
        kt_writer_free(&change.out);
    }
    require(copy.bytes == table.bytes);
    kt_offset_table_free(&table);
    kt_offset_table_free(&copy);
    require(table.bytes == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_subscription((kt_bytes){data, size});
    read_group((kt_bytes){data, size});
    read_change((kt_bytes){data, size});
    return 0;
}
