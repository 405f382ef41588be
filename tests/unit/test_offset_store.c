/* The offset store, with the power cut at each of its file calls in turn, rewrites included. */
#include "broker/groups/offset_store.h"
#include "tests/unit/memory_fs.h"
#include "tests/unit/seeded.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    GROUPS = 4,
    PARTITIONS = 3,
    STEPS = 80,
};

static const char *const names[GROUPS] = {"a", "b", "c", "d"};
static const kt_offset_store_limits limits = {.max_bytes = 4096, .step_bytes = 1};

typedef struct {
    int64_t offsets[GROUPS][PARTITIONS]; /* 0 for none */
} model;

typedef struct {
    kt_memory_fs *memory;
    kt_storage *storage;
    kt_offset_store store;
    model answered;
    model attempted;
    int rewrites;
} rig;

static void open_store(rig *r)
{
    kt_error err;
    kt_storage_opts opts = {.fs = kt_memory_fs_calls(r->memory)};
    assert_int_equal(kt_storage_open(&opts, &r->storage, &err), KT_OK);
    if (kt_offset_store_open(&r->store, r->storage, "/offsets", &limits, &err) != KT_OK)
        fail_msg("%s", err.message);
}

static void close_store(rig *r)
{
    kt_offset_store_close(&r->store);
    kt_storage_close(r->storage);
}

static kt_status commit(rig *r, int group, kt_committed offset)
{
    kt_change change;
    kt_change_begin(&change, &r->store.table, names[group]);
    kt_change_commit(&change, "topic", (kt_uuid){0}, &offset);
    return kt_offset_store_write(&r->store, &change, NULL);
}

static kt_status delete_group(rig *r, int group)
{
    kt_change change;
    kt_change_begin(&change, &r->store.table, names[group]);
    kt_change_delete_group(&change);
    return kt_offset_store_write(&r->store, &change, NULL);
}

static kt_status change_something(rig *r, int step, uint64_t *seed)
{
    int group = random_below(seed, GROUPS);
    if (random_below(seed, 12) == 0) {
        memset(r->attempted.offsets[group], 0, sizeof r->attempted.offsets[group]);
        return delete_group(r, group);
    }
    int partition = random_below(seed, PARTITIONS);
    r->attempted.offsets[group][partition] = step;
    return commit(r, group, (kt_committed){.partition = partition, .offset = step});
}

/* Follows a sync, so that a complete restatement is durable. */
static kt_status advance_rewrite(rig *r)
{
    kt_storage_sweep(r->storage);
    if (r->store.phase == KT_REWRITE_COPYING)
        return kt_offset_store_copy(&r->store, NULL);
    if (r->store.phase == KT_REWRITE_IDLE)
        return KT_OK;
    r->rewrites++;
    return kt_offset_store_drop_past(&r->store, NULL);
}

static void work_until_failure(rig *r)
{
    uint64_t seed = 4;
    for (int step = 1; step <= STEPS; step++) {
        if (change_something(r, step, &seed) != KT_OK ||
            kt_seglog_sync(r->store.log, NULL) != KT_OK)
            return;
        r->answered = r->attempted;
        if (advance_rewrite(r) != KT_OK)
            return;
    }
}

static bool holds(const rig *r, const model *expected)
{
    for (int group = 0; group < GROUPS; group++) {
        const kt_stored_group *stored = kt_name_map_find(&r->store.table.groups, names[group]);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            const kt_committed *found = kt_stored_offset(stored, "topic", partition);
            if ((found ? found->offset : 0) != expected->offsets[group][partition])
                return false;
        }
    }
    return true;
}

/* False if the work ended before that many calls. */
static bool cut_power_after(long calls, uint64_t survivors_seed)
{
    rig r = {.memory = kt_memory_fs_new()};
    open_store(&r);
    kt_memory_fs_inject(r.memory, (kt_fault){.calls = KT_CALL_ANY, .skip = calls, .lasting = true});
    work_until_failure(&r);
    close_store(&r);
    bool was_cut_short = kt_memory_fs_has_failed(r.memory);
    assert_true(was_cut_short || r.rewrites >= 2);

    kt_memory_fs_inject(r.memory, (kt_fault){0});
    kt_memory_fs_cut_power(r.memory, survivors_seed);
    open_store(&r);
    if (!holds(&r, &r.answered) && !holds(&r, &r.attempted))
        fail_msg("wrong offsets after %ld calls, with seed %d", calls, (int)survivors_seed);
    close_store(&r);
    kt_memory_fs_free(r.memory);
    return was_cut_short;
}

static void answered_changes_survive_a_power_cut_at_any_moment(void **state)
{
    (void)state;
    for (long calls = 0; cut_power_after(calls, 0); calls++)
        cut_power_after(calls, (uint64_t)calls + 1);
}

static void a_full_table_still_takes_commits_that_need_no_room(void **state)
{
    (void)state;
    rig r = {.memory = kt_memory_fs_new()};
    open_store(&r);
    kt_committed next = {0};
    while (commit(&r, 0, next) == KT_OK)
        next.partition++;
    assert_in_range(r.store.table.bytes, limits.max_bytes - sizeof next, limits.max_bytes);
    assert_int_equal(commit(&r, 1, next), KT_EFULL);
    assert_int_equal(commit(&r, 0, (kt_committed){.offset = 9}), KT_OK);
    assert_int_equal(delete_group(&r, 0), KT_OK);
    assert_int_equal(commit(&r, 1, next), KT_OK);
    close_store(&r);
    kt_memory_fs_free(r.memory);
}

static void a_commit_that_the_disk_refuses_changes_nothing(void **state)
{
    (void)state;
    rig r = {.memory = kt_memory_fs_new(), .answered.offsets = {{1}}};
    open_store(&r);
    assert_int_equal(commit(&r, 0, (kt_committed){.offset = 1}), KT_OK);
    kt_memory_fs_inject(r.memory, (kt_fault){.calls = KT_CALL_WRITE, .tear = true});
    assert_int_equal(commit(&r, 0, (kt_committed){.offset = 2}), KT_EIO);
    assert_true(holds(&r, &r.answered));
    close_store(&r);
    open_store(&r);
    assert_true(holds(&r, &r.answered));
    close_store(&r);
    kt_memory_fs_free(r.memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answered_changes_survive_a_power_cut_at_any_moment),
        cmocka_unit_test(a_full_table_still_takes_commits_that_need_no_room),
        cmocka_unit_test(a_commit_that_the_disk_refuses_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
