/*
 * Seeded histories of puts, takes and upkeep, cut short by failing calls, kills and power cuts.
 * KT_CRASH_SEEDS sets how many.
 */
#include "queue_rig.h"
#include "seeded.h"

enum {
    LIVES = 5,
    STEPS = 30,
    LARGEST_BATCH = 12,
};

typedef enum {
    REFUSED,  /* its put failed, so it may come or not */
    OWED,     /* it must come */
    DOUBTFUL, /* delivered, but it may come again */
    GONE,     /* it must not come */
} fate;

static fate fates[(LIVES * STEPS + 1) * LARGEST_BATCH];
static int issued;
static uint64_t seed, first_seed;

static void put_some(void)
{
    int count = 1 + random_below(&seed, LARGEST_BATCH);
    fate result = try_put(issued, count, NULL) == KT_OK ? OWED : REFUSED;
    while (count-- > 0)
        fates[issued++] = result;
}

static kt_status take_some(size_t which, size_t most)
{
    kt_status rc = kt_disk_queue_take(queue, most, &takes[which], NULL);
    for (int i = 0, last = -1; i < (int)takes[which].count; i++) {
        int number = number_of(&takes[which].events[i]);
        if (number <= last || fates[number] == GONE)
            fail_msg("seed %d: event %d is out of order, or came again", (int)first_seed, number);
        last = number;
    }
    return rc;
}

static void commit(size_t which)
{
    int numbers[LARGEST_BATCH];
    size_t count = takes[which].count;
    for (size_t i = 0; i < count; i++)
        numbers[i] = number_of(&takes[which].events[i]);
    end_take(which, true);
    for (size_t i = 0; i < count; i++)
        fates[numbers[i]] = kt_memory_fs_has_failed(memory) ? DOUBTFUL : GONE;
}

static void step(void)
{
    size_t which = (size_t)random_below(&seed, 3);
    int choice = random_below(&seed, 12);
    if (choice < 3)
        put_some();
    else if (choice == 3)
        kt_disk_queue_tend(queue);
    else if (takes[which].count == 0)
        (void)take_some(which, 1 + (size_t)random_below(&seed, LARGEST_BATCH));
    else if (choice == 4)
        end_take(which, false);
    else
        commit(which);
}

static kt_fault some_fault(void)
{
    static const unsigned kinds[] = {0, KT_CALL_ANY, KT_CALL_ANY, KT_CALL_WRITE, KT_CALL_SYNC};
    kt_fault fault = {.calls = kinds[random_below(&seed, 5)]};
    fault.skip = random_below(&seed, fault.calls == KT_CALL_ANY ? 150 : 15);
    fault.tear = random_below(&seed, 2);
    fault.evict = random_below(&seed, 2);
    fault.lasting = random_below(&seed, 2);
    return fault;
}

static void allow_repeats(void)
{
    for (int i = 0; i < issued; i++)
        if (fates[i] == GONE)
            fates[i] = DOUBTFUL;
}

static void live_and_die(void)
{
    kt_fault fault = some_fault();
    size_t reported = reports.len;
    kt_memory_fs_inject(memory, fault);
    if (kt_disk_queue_open(QUEUE_DIR, &opts, &queue, NULL) != KT_OK)
        assert_true(kt_memory_fs_has_failed(memory));
    for (int i = 0; queue && i < STEPS; i++)
        step();
    if (random_below(&seed, 4) == 0)
        close_queue();
    kill_queue();
    /* A failed sync of the receipts can discard their pages, as a power cut would. */
    if (fault.evict && (fault.calls & KT_CALL_SYNC) &&
        strstr(kt_buffer_text(&reports) + reported, "/delivered: Input/output error\n"))
        allow_repeats();
    if (random_below(&seed, 2))
        return;
    kt_memory_fs_cut_power(memory, random_below(&seed, 3) ? random_bits(&seed) : 0);
    allow_repeats();
}

static void expect_all_that_is_owed(void)
{
    open_queue();
    put_some();
    assert_int_equal(fates[issued - 1], OWED);
    for (bool more = true; more; commit(0)) {
        assert_int_equal(take_some(0, LARGEST_BATCH), KT_OK);
        more = takes[0].count > 0;
    }
    assert_int_equal(kt_disk_queue_size(queue), 0);
    for (int i = 0; i < issued; i++)
        if (fates[i] == OWED)
            fail_msg("seed %d: event %d is lost\n%s", (int)first_seed, i, kt_buffer_text(&reports));
}

static void no_accepted_event_is_lost_and_no_kill_repeats_a_commit(void **state)
{
    const char *wanted = getenv("KT_CRASH_SEEDS");
    for (first_seed = 0; first_seed < (wanted ? strtoull(wanted, NULL, 10) : 400); first_seed++) {
        seed = first_seed;
        issued = 0;
        opts.segment_bytes = 1000 << random_below(&seed, 6);
        for (int i = 0; i < LIVES; i++)
            live_and_die();
        expect_all_that_is_owed();
        assert_int_equal(tear_down(state), 0);
        assert_int_equal(set_up(state), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_accepted_event_is_lost_and_no_kill_repeats_a_commit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
