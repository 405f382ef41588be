/* The file channel's queue: its syncs, its space, and damage to its files. */
#include "base/clock.h"
#include "protocol/batch.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "queue_rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#define RECEIPTS QUEUE_DIR "/delivered"

/* Syncs are counted, and a hook runs within the next. */
static int (*plain_sync)(kt_fs *, int);
static int (*plain_sync_dir)(kt_fs *, const char *);
static atomic_int syncs;
static void (*during_sync)(void);

static int counted_sync(kt_fs *fs, int fd)
{
    void (*hook)(void) = during_sync;
    during_sync = NULL;
    syncs++;
    if (hook)
        hook();
    return plain_sync(fs, fd);
}

static int counted_sync_dir(kt_fs *fs, const char *path)
{
    syncs++;
    return plain_sync_dir(fs, path);
}

static void count_syncs(void)
{
    plain_sync = opts.fs->sync;
    plain_sync_dir = opts.fs->sync_dir;
    opts.fs->sync = counted_sync;
    opts.fs->sync_dir = counted_sync_dir;
    syncs = 0;
}

static void take_what_is_synced(void)
{
    assert_string_equal(take(0, 100), "0-4");
    end_take(0, true);
}

static void a_put_is_one_sync_and_takes_go_on_meanwhile(void **state)
{
    (void)state;
    open_queue();
    put(0, 5);
    count_syncs();
    during_sync = take_what_is_synced;
    put(5, 1000);
    assert_string_equal(drain(), "5-1004");
    assert_int_equal(syncs, 1);
}

static pthread_t latecomers[3];

static void *put_late(void *unused)
{
    put(7, 1);
    return unused;
}

static void start_latecomers(void)
{
    for (size_t i = 0; i < 3; i++) {
        int64_t used = kt_memory_fs_used_space(memory);
        assert_int_equal(pthread_create(&latecomers[i], NULL, put_late, NULL), 0);
        while (kt_memory_fs_used_space(memory) == used)
            sched_yield();
    }
}

static void puts_made_during_a_sync_share_the_next(void **state)
{
    (void)state;
    open_queue();
    put(0, 1);
    count_syncs();
    during_sync = start_latecomers;
    put(1, 1);
    for (size_t i = 0; i < 3; i++)
        pthread_join(latecomers[i], NULL);
    assert_int_equal(syncs, 2);
    assert_string_equal(drain(), "0-1 7 7 7");
}

static void a_kill_repeats_only_open_takes(void **state)
{
    (void)state;
    open_queue();
    put(0, 20);
    for (size_t i = 0; i < 3; i++)
        take(i, 4);
    end_take(1, true);
    kill_queue();
    open_queue();
    assert_int_equal(kt_disk_queue_size(queue), 16);
    assert_string_equal(drain(), "0-3 8-19");
    assert_string_equal(kt_buffer_text(&reports), "");
}

static void a_failed_sync_refuses_the_put_and_leaves_none_of_it(void **state)
{
    (void)state;
    open_queue();
    put(0, 5);
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_SYNC, .lasting = true});
    EXPECT_ERROR(try_put(50, 5, &err), KT_EIO, "cannot sync");
    int64_t used = kt_memory_fs_used_space(memory);
    EXPECT_ERROR(try_put(50, 5, &err), KT_EIO, "cannot sync");
    assert_int_equal(kt_memory_fs_used_space(memory), used);
    kt_memory_fs_inject(memory, (kt_fault){0});
    put(5, 5);
    assert_string_equal(take(0, 100), "0-9");
    kill_queue();
    open_queue();
    assert_string_equal(drain(), "0-9");
}

static void a_full_disk_drains_and_gets_its_space_back(void **state)
{
    (void)state;
    opts.segment_bytes = 5000;
    open_queue();
    for (int i = 0; i < 400; i += 20)
        put(i, 20);
    kill_queue();
    int64_t full = kt_memory_fs_used_space(memory);
    kt_memory_fs_limit_space(memory, full);
    open_queue();
    EXPECT_ERROR(try_put(400, 20, &err), KT_EIO, "No space");
    assert_int_equal(kt_disk_queue_due(queue), KT_NEVER);
    assert_string_equal(take(0, 200), "0-199");
    end_take(0, true);
    assert_int_not_equal(kt_disk_queue_due(queue), KT_NEVER);
    kt_disk_queue_tend(queue);
    assert_in_range(kt_memory_fs_used_space(memory), 0, full * 2 / 3);
    put(400, 20);
    assert_string_equal(drain(), "200-419");
    kt_disk_queue_tend(queue);
    assert_in_range(kt_memory_fs_used_space(memory), 0, 8500);
    assert_int_equal(kt_disk_queue_due(queue), KT_NEVER);
}

/* The receipts reach the disk and the events do not, so their offsets are given out again. */
static void old_receipts_never_cover_new_events(void **state)
{
    (void)state;
    kt_buffer receipts = {0};
    opts.sync_each_put = false;
    open_queue();
    put(0, 5);
    kt_disk_queue_tend(queue);
    put(5, 5);
    drain();
    kill_queue();
    assert_true(kt_memory_fs_load(memory, RECEIPTS, &receipts));
    kt_memory_fs_cut_power(memory, 0);
    kt_memory_fs_store(memory, RECEIPTS, receipts.data, receipts.len);
    kt_buffer_free(&receipts);
    opts.sync_each_put = true;
    open_queue();
    put(10, 10);
    kill_queue();
    kt_memory_fs_cut_power(memory, 0);
    open_queue();
    assert_string_equal(drain(), "10-19");
}

/* Damage */

static void edit(const char *path, void (*change)(uint8_t *bytes))
{
    kt_buffer bytes = {0};
    assert_true(kt_memory_fs_load(memory, path, &bytes));
    change((uint8_t *)bytes.data);
    int fd = opts.fs->open(opts.fs, path, O_RDWR);
    assert_int_equal(kt_fs_write_all(opts.fs, fd, bytes.data, bytes.len, 0), 0);
    opts.fs->close(opts.fs, fd);
    kt_buffer_free(&bytes);
}

static size_t damaged_at;

static uint8_t *second_batch(uint8_t *log)
{
    kt_batch first;
    assert_true(kt_batch_parse(log, &first));
    return log + first.size;
}

static void flip_a_bit(uint8_t *log)
{
    second_batch(log)[damaged_at] ^= 0x40;
}

static void garble_and_seal(uint8_t *log)
{
    kt_batch batch;
    assert_true(kt_batch_parse(second_batch(log), &batch));
    second_batch(log)[KT_BATCH_HEADER_SIZE] = 0;
    kt_batch_seal(&batch, second_batch(log));
}

static void expect_survivors(void (*change)(uint8_t *), void (*interrupt)(void))
{
    open_queue();
    for (int i = 0; i < 30; i += 10)
        put(i, 10);
    if (interrupt)
        interrupt();
    edit(FIRST_SEGMENT, change);
    if (interrupt)
        open_queue();
    assert_string_equal(drain(), "0-9 20-29");
    expect_report("10 events, from offset 10, are damaged");
    kt_disk_queue_tend(queue);
    char copy[256];
    expect_report("set aside in ");
    assert_int_equal(sscanf(strstr(reports.data, "set aside in "), "set aside in %255s", copy), 1);
    assert_int_equal(opts.fs->stat(opts.fs, copy, NULL, NULL), 0);
    assert_int_equal(tear_down(NULL), 0);
    assert_int_equal(set_up(NULL), 0);
}

static void damage_is_set_aside_and_the_rest_delivered(void **state)
{
    (void)state;
    void (*interrupts[])(void) = {NULL, close_queue, kill_queue};
    size_t places[] = {7, 10, KT_BATCH_MAGIC_AT, 26, 200}; /* offset, length, magic, count, body */
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < 5; j++) {
            damaged_at = places[j];
            expect_survivors(flip_a_bit, interrupts[i]);
        }
        expect_survivors(garble_and_seal, interrupts[i]);
    }
}

static void ruin_both_slots(uint8_t *receipts)
{
    receipts[20] ^= 1;
    receipts[4096 + 20] ^= 1;
}

static void damaged_receipts_only_repeat_events(void **state)
{
    (void)state;
    open_queue();
    put(0, 10);
    take(0, 3);
    end_take(0, true);
    kt_disk_queue_tend(queue);
    take(0, 3);
    end_take(0, true);
    kill_queue();
    edit(RECEIPTS, ruin_both_slots);
    open_queue();
    expect_report("delivered is missing or damaged");
    assert_string_equal(drain(), "3-9");
}

/* Versions */

static void make_version_2(uint8_t *slot)
{
    kt_store_be32(slot + 4, 2);
    kt_store_be32(slot + 12, kt_crc32c(kt_crc32c(0, slot, 12), slot + 16, kt_load_be32(slot + 8)));
}

static void a_newer_format_is_refused_untouched(void **state)
{
    (void)state;
    open_queue();
    put(0, 10);
    close_queue();
    edit(RECEIPTS, make_version_2);
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_ANY & ~(KT_CALL_OPEN | KT_CALL_READ)});
    EXPECT_ERROR(kt_disk_queue_open(QUEUE_DIR, &opts, &queue, &err), KT_EINVAL, "has version 2");
    assert_false(kt_memory_fs_has_failed(memory));
}

static bool copy_sample_file(void *folder, const char *name)
{
    kt_fs *disk = kt_fs_system();
    char path[1024], bytes[8192];
    snprintf(path, sizeof path, SAMPLES "/file-channel-1%s/%s", (char *)folder, name);
    int fd = disk->open(disk, path, O_RDONLY);
    ssize_t len = disk->read(disk, fd, bytes, sizeof bytes, 0);
    disk->close(disk, fd);
    snprintf(path, sizeof path, QUEUE_DIR "%s/%s", (char *)folder, name);
    if (len >= 0)
        kt_memory_fs_store(memory, path, bytes, (size_t)len);
    return len >= 0;
}

/* Events 0 to 19, with 0 to 6 and 10 to 12 delivered, as a kill left them. Never rewrite it. */
static void the_sample_of_version_1_opens(void **state)
{
    (void)state;
    EXPECT_OK(kt_fs_make_dirs(opts.fs, QUEUE_DIR "/events", &err));
    char top[] = "", log[] = "/events";
    assert_true(copy_sample_file(top, "delivered"));
    kt_fs *disk = kt_fs_system();
    assert_int_equal(disk->list(disk, SAMPLES "/file-channel-1/events", copy_sample_file, log), 0);
    open_queue();
    put(20, 2);
    assert_string_equal(drain(), "7-9 13-21");
    assert_string_equal(kt_buffer_text(&reports), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_put_is_one_sync_and_takes_go_on_meanwhile),
        TEST(puts_made_during_a_sync_share_the_next),
        TEST(a_kill_repeats_only_open_takes),
        TEST(a_failed_sync_refuses_the_put_and_leaves_none_of_it),
        TEST(a_full_disk_drains_and_gets_its_space_back),
        TEST(old_receipts_never_cover_new_events),
        TEST(damage_is_set_aside_and_the_rest_delivered),
        TEST(damaged_receipts_only_repeat_events),
        TEST(a_newer_format_is_refused_untouched),
        TEST(the_sample_of_version_1_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
