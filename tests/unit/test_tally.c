#include "agent/sources/taildir/tally.h"
#include "tests/unit/expect.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHUNKS = 2000,
    POSITIONS = 77
};

typedef struct {
    char path[32];
    kt_tally *tally;
    kt_tally_slot *slot;
} rig;

static int set_up(void **state)
{
    rig *r = *state = calloc(1, sizeof *r);
    snprintf(r->path, sizeof r->path, "/tmp/kt-tally-XXXXXX");
    close(mkstemp(r->path));
    EXPECT_OK(kt_tally_open(r->path, &r->tally, &err));
    r->slot = kt_tally_add(r->tally, (kt_tally_owner){.inode = 5}, (kt_mark){0});
    EXPECT_OK(kt_tally_expect(r->tally, POSITIONS, 0, &err));
    return 0;
}

static int tear_down(void **state)
{
    rig *r = *state;
    kt_tally_close(r->tally);
    unlink(r->path);
    free(r);
    return 0;
}

static kt_chunk *chunk_up_to(kt_tally_slot *slot, int64_t pos)
{
    kt_chunk *chunk = kt_chunk_new(1, 1);
    assert_true(kt_tally_track(slot, chunk, (kt_mark){.pos = pos}));
    return chunk;
}

static bool add_position(void *sum, kt_tally_slot *slot, kt_tally_owner owner)
{
    assert_int_equal(owner.inode, 5);
    *(int64_t *)sum += kt_tally_settled(slot).pos;
    return true;
}

/* Closing writes nothing, so this is also what a kill would leave. */
static int64_t position_after_restart(rig *r)
{
    int64_t sum = 0;
    size_t damaged;
    kt_tally_close(r->tally);
    EXPECT_OK(kt_tally_open(r->path, &r->tally, &err));
    EXPECT_OK(kt_tally_load(r->tally, add_position, &sum, &damaged, &err));
    assert_int_equal(damaged, 0);
    return sum;
}

static void a_slot_passes_neither_a_pending_nor_an_abandoned_chunk(void **state)
{
    rig *r = *state;
    kt_chunk *chunks[4];
    for (int i = 0; i < 4; i++)
        chunks[i] = chunk_up_to(r->slot, i + 1);
    kt_chunk_done(chunks[1]);
    assert_int_equal(kt_tally_settled(r->slot).pos, 0);
    kt_chunk_done(chunks[0]);
    kt_chunk_abandon(chunks[2]);
    kt_chunk_done(chunks[3]);
    assert_int_equal(position_after_restart(r), 2);
}

static void a_dropped_slot_leaves_its_successor_alone(void **state)
{
    rig *r = *state;
    kt_chunk *late = chunk_up_to(r->slot, 100);
    kt_tally_drop(r->slot);
    assert_non_null(kt_tally_add(r->tally, (kt_tally_owner){.inode = 5}, (kt_mark){.pos = 7}));
    kt_chunk_done(late);
    assert_int_equal(position_after_restart(r), 7);
}

static void *settle_every_other(void *first)
{
    kt_chunk **chunks = first;
    for (int i = 0; i < CHUNKS; i += 2)
        kt_chunk_done(chunks[i]);
    return NULL;
}

static void chunks_settle_on_any_thread(void **state)
{
    rig *r = *state;
    kt_chunk *chunks[CHUNKS];
    pthread_t threads[2];
    for (int i = 0; i < CHUNKS; i++)
        chunks[i] = chunk_up_to(r->slot, i + 1);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, settle_every_other, chunks + i), 0);
    for (int i = 0; i < CHUNKS; i++) {
        kt_chunk_done(chunk_up_to(r->slot, CHUNKS + i + 1));
        kt_tally_snapshot(r->tally);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(position_after_restart(r), 2 * CHUNKS);
}

static void a_crash_may_leave_either_position_file(void **state)
{
    rig *r = *state;
    EXPECT_OK(kt_tally_expect(r->tally, POSITIONS + 1, 0, &err));
    position_after_restart(r);
    assert_true(kt_tally_belongs_with(r->tally, POSITIONS));
    assert_true(kt_tally_belongs_with(r->tally, POSITIONS + 1));
    kt_tally_confirm(r->tally);
    assert_false(kt_tally_belongs_with(r->tally, POSITIONS));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_slot_passes_neither_a_pending_nor_an_abandoned_chunk),
        TEST(a_dropped_slot_leaves_its_successor_alone),
        TEST(chunks_settle_on_any_thread),
        TEST(a_crash_may_leave_either_position_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
