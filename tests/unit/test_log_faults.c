/*
 * Every acknowledged record is there once, at its offset, whichever file call fails and wherever
 * the power goes. KT_LOG_HISTORIES sets the number of random histories.
 */
#include "base/error.h"
#include "expect.h"
#include "log_history.h"
#include "seeded.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define CHANGES                                                                                    \
    (KT_CALL_WRITE | KT_CALL_TRUNCATE | KT_CALL_SYNC | KT_CALL_SYNC_DIR | KT_CALL_RENAME |         \
     KT_CALL_REMOVE | KT_CALL_MAKE_DIR)

static history_step *const steps[] = {
    ['a'] = history_append,     ['r'] = history_roll,
    ['s'] = history_sync,       ['S'] = history_sync_while_appending,
    ['k'] = history_checkpoint, ['d'] = history_delete_some,
    ['D'] = history_delete_all, ['t'] = history_retain,
    ['c'] = history_compact,    ['w'] = history_sweep,
    ['f'] = history_read,       ['!'] = history_restart,
};

static const char *const scripts[] = {
    "asaaSaaaaaaaaaskarasfaa!sakaaaaS!fas",    /* appends, rolls and restarts */
    "aaaaaaaaaaaaskdswaaaaatsw!aaDsawsrDs!as", /* retention and DeleteRecords */
    "aaaaaaaaaaaaaaskacwfaaaaarsdc!swaasrcws", /* compaction */
};

static void play(history *h, const char *script)
{
    for (; *script; script++)
        steps[(unsigned char)*script](h);
}

/* Plays `script` until `overrun` steps after the fault. NULL if it ended before the fault came. */
static history *play_into(const char *script, kt_fault fault, int overrun)
{
    history *h = history_new();
    (void)snprintf(h->label, sizeof h->label, "%s, call %ld of %#x, %d more steps", script,
                   fault.skip, fault.calls, overrun);
    h->evicting = fault.evict;
    kt_memory_fs_inject(h->memory, fault);
    for (; *script && overrun >= 0; script++) {
        steps[(unsigned char)*script](h);
        overrun -= kt_memory_fs_has_failed(h->memory);
    }
    if (kt_memory_fs_has_failed(h->memory))
        return h;
    HISTORY_REQUIRE(h, h->failures == 0 && h->acked > 0 && fault.skip > 3);
    history_free(h);
    return NULL;
}

static void survive_power_cut(history *h, uint64_t seed)
{
    history_cut_power(h, seed);
    history_check(h);
    history_check_usable(h);
    history_free(h);
}

static void the_power_may_go_at_any_call(void **state)
{
    (void)state;
    for (size_t i = 0; i < KT_COUNT(scripts); i++)
        for (uint64_t variant = 0; variant < 3; variant++) {
            kt_fault kill = {.calls = KT_CALL_ANY, .lasting = true, .tear = variant == 1};
            for (history *h; (h = play_into(scripts[i], kill, 0)); kill.skip++)
                survive_power_cut(h, variant * (uint64_t)(kill.skip + 1));
        }
}

/* What the next process finds in the page cache is not yet on the disk. */
static void the_power_may_go_soon_after_a_kill(void **state)
{
    (void)state;
    for (size_t i = 0; i < KT_COUNT(scripts); i++)
        for (int variant = 0; variant < 2; variant++) {
            kt_fault kill = {.calls = KT_CALL_ANY, .lasting = true, .tear = true};
            for (history *h; (h = play_into(scripts[i], kill, 0)); kill.skip++) {
                kt_memory_fs_inject(h->memory, (kt_fault){0});
                history_restart(h);
                history_check(h);
                play(h, variant ? "ask" : "");
                survive_power_cut(h, kill.skip % 2 ? (uint64_t)kill.skip : 0);
            }
        }
}

static void fail_each_in_turn(kt_fault fault)
{
    for (size_t i = 0; i < KT_COUNT(scripts); i++)
        for (int overrun = 0; overrun <= 8; overrun += 4) {
            fault.skip = 0;
            for (history *h; (h = play_into(scripts[i], fault, overrun)); fault.skip++) {
                kt_memory_fs_inject(h->memory, (kt_fault){0});
                history_check(h);
                if (overrun > 0)
                    play(h, "sas");
                survive_power_cut(h, fault.skip % 2 ? (uint64_t)fault.skip : 0);
            }
        }
}

static void any_call_may_fail(void **state)
{
    (void)state;
    fail_each_in_turn((kt_fault){.calls = KT_CALL_ANY});
}

static void any_write_or_sync_may_tear(void **state)
{
    (void)state;
    fail_each_in_turn((kt_fault){.calls = KT_CALL_WRITE | KT_CALL_SYNC, .tear = true});
}

static void a_failed_sync_may_take_the_cached_pages_too(void **state)
{
    (void)state;
    fail_each_in_turn((kt_fault){.calls = KT_CALL_SYNC, .evict = true});
}

static void the_disk_may_refuse_all_changes_for_a_while(void **state)
{
    (void)state;
    fail_each_in_turn((kt_fault){.calls = CHANGES, .error = EROFS, .tear = true, .lasting = true});
}

static void a_full_disk_fails_writes_and_keeps_reads_going(void **state)
{
    (void)state;
    for (int64_t space = 0; space < 2500; space += 37) {
        history *h = history_new();
        (void)snprintf(h->label, sizeof h->label, "%d bytes of space", (int)space);
        kt_memory_fs_limit_space(h->memory, space);
        play(h, "asasasasasasaaaasasaskasasaaaaaasas");
        HISTORY_REQUIRE(h, history_reported(h, strerror(ENOSPC)));
        history_check(h);
        history_restart(h);
        history_check(h);

        kt_memory_fs_limit_space(h->memory, -1);
        history_check_usable(h);
        history_free(h);
    }
}

static void deleting_records_frees_a_full_disk(void **state)
{
    (void)state;
    history *h = history_new();
    play(h, "aaaaaaaaaaaaaaaaaaaaaaaas");
    kt_memory_fs_limit_space(h->memory, kt_memory_fs_used_space(h->memory));
    play(h, "a");
    HISTORY_REQUIRE(h, h->failures == 1);
    play(h, "tsw");
    history_check_usable(h);
    history_free(h);
}

static void descriptors_stay_bounded(void **state)
{
    (void)state;
    history *h = history_new();
    for (int i = 0; i < 200; i++)
        play(h, "ars");
    play(h, "f!fk!f");
    /* The cache, and a sync's folder or state file. */
    assert_in_range(kt_memory_fs_most_open_files(h->memory), 1, HISTORY_MAX_OPEN + 2);
    play(h, "cw");
    /* A step of compaction reads up to 32 segments. */
    assert_in_range(kt_memory_fs_most_open_files(h->memory), 1, HISTORY_MAX_OPEN + 34);
    HISTORY_REQUIRE(h, h->failures == 0);
    history_check(h);
    history_free(h);
}

static kt_fault random_fault(uint64_t *seed)
{
    static const unsigned kinds[] = {KT_CALL_ANY, CHANGES, KT_CALL_SYNC | KT_CALL_SYNC_DIR};
    kt_fault fault = {.calls = kinds[random_below(seed, KT_COUNT(kinds))]};
    fault.skip = random_below(seed, fault.calls == KT_CALL_ANY ? 60 : 10);
    fault.tear = random_below(seed, 2);
    fault.lasting = random_below(seed, 3) == 0;
    return fault;
}

/* Faults on top of faults, also during recovery. */
static void play_random_history(uint64_t seed)
{
    static const char choices[] = "aaaaaaaaaaaaaaaaaarrssssSSkkddDtccwwf";
    history *h = history_new();
    (void)snprintf(h->label, sizeof h->label, "history %d", (int)seed);
    for (int round = 0; round < 12; round++) {
        kt_memory_fs_inject(h->memory, random_fault(&seed));
        for (int left = random_below(&seed, 25); left > 0; left--)
            steps[(unsigned char)choices[random_below(&seed, sizeof choices - 1)]](h);
        int ending = random_below(&seed, 4);
        if (ending < 2)
            history_power_off(h, ending ? random_bits(&seed) : 0);
        else if (ending == 2)
            history_close(h);
        kt_memory_fs_inject(h->memory, (kt_fault){0});
        if (random_below(&seed, 2))
            history_check(h);
    }
    survive_power_cut(h, seed);
}

static void random_histories_lose_nothing_acknowledged(void **state)
{
    (void)state;
    const char *wanted = getenv("KT_LOG_HISTORIES");
    uint64_t count = wanted ? strtoull(wanted, NULL, 10) : 300;
    for (uint64_t seed = 1; seed <= count; seed++)
        play_random_history(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_power_may_go_at_any_call),
        cmocka_unit_test(the_power_may_go_soon_after_a_kill),
        cmocka_unit_test(any_call_may_fail),
        cmocka_unit_test(any_write_or_sync_may_tear),
        cmocka_unit_test(a_failed_sync_may_take_the_cached_pages_too),
        cmocka_unit_test(the_disk_may_refuse_all_changes_for_a_while),
        cmocka_unit_test(a_full_disk_fails_writes_and_keeps_reads_going),
        cmocka_unit_test(deleting_records_frees_a_full_disk),
        cmocka_unit_test(descriptors_stay_bounded),
        cmocka_unit_test(random_histories_lose_nothing_acknowledged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
