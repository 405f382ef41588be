/* A torn tail is cut. Damage elsewhere is never served and never deleted. Both are reported. */
#include "base/text.h"
#include "expect.h"
#include "log_history.h"
#include "protocol/batch.h"
#include "storage/rewrite.h"

#include <inttypes.h>
#include <stdio.h>

#define BATCHES 12
#define PATH_BYTES 128

typedef struct {
    char path[PATH_BYTES];
    size_t position, size;
    int64_t first, end;
} stored_batch;

static kt_buffer bytes;

/* Three segments, all durable. */
static history *written_log(bool checkpoint)
{
    history *h = history_new();
    for (int i = 0; i < BATCHES; i++)
        history_append(h);
    history_sync(h);
    if (checkpoint)
        history_checkpoint(h);
    assert_int_equal(kt_seglog_segment_count(h->log), 3);
    return h;
}

static void segment_path(history *h, size_t index, const char *suffix, char path[PATH_BYTES])
{
    (void)snprintf(path, PATH_BYTES, HISTORY_DIR "/%020" PRId64 "%s",
                   kt_seglog_segment(h->log, index).base_offset, suffix);
}

/* Leaves its file in `bytes`. */
static stored_batch find_batch(history *h, int number)
{
    stored_batch found;
    for (size_t segment = 0;; segment++) {
        segment_path(h, segment, ".log", found.path);
        assert_true(kt_memory_fs_load(h->memory, found.path, &bytes));
        for (found.position = 0; found.position < bytes.len; found.position += found.size) {
            kt_batch batch;
            assert_true(kt_batch_parse(bytes.data + found.position, &batch));
            found.size = batch.size;
            found.first = batch.base_offset;
            found.end = kt_batch_last_offset(&batch) + 1;
            if (number-- == 0)
                return found;
        }
    }
}

static bool folder_holds(history *h, const void *data, size_t len)
{
    kt_buffer names = {0}, contents = {0};
    assert_int_equal(kt_fs_names(kt_memory_fs_calls(h->memory), HISTORY_DIR, &names), 0);
    bool found = false;
    for (size_t at = 0; !found && at < names.len; at += strlen(names.data + at) + 1) {
        char path[PATH_BYTES];
        (void)snprintf(path, sizeof path, HISTORY_DIR "/%s", names.data + at);
        found = kt_memory_fs_load(h->memory, path, &contents) && contents.len >= len &&
                memmem(contents.data, contents.len, data, len);
    }
    kt_buffer_free(&names);
    kt_buffer_free(&contents);
    return found;
}

static void expect_all_but(history *h, const stored_batch *lost)
{
    bool served[HISTORY_RECORDS];
    history_fetch(h, served);
    for (int64_t offset = 0; offset < h->acked; offset++)
        HISTORY_REQUIRE(h, served[offset] == (offset < lost->first || offset >= lost->end));
}

static void tear_tail(int kept, bool zeroed)
{
    history *h = written_log(true);
    history_append(h);
    stored_batch last = find_batch(h, BATCHES);
    history_close(h);
    (void)snprintf(h->label, sizeof h->label, "%d bytes kept, zeroed %d", kept, zeroed);
    size_t tear = last.position + (size_t)kept;
    memset(bytes.data + tear, 0, bytes.len - tear);
    kt_memory_fs_store(h->memory, last.path, bytes.data, zeroed ? bytes.len : tear);

    history_check(h);
    HISTORY_REQUIRE(h, kt_seglog_end_offset(h->log) == last.first);
    HISTORY_REQUIRE(h, history_reported(h, "torn") && history_reported(h, last.path));
    kt_memory_fs_load(h->memory, last.path, &bytes);
    HISTORY_REQUIRE(h, bytes.len == last.position);

    kt_buffer_clear(&h->reports);
    history_check_usable(h);
    HISTORY_REQUIRE(h, h->reports.len == 0);
    history_free(h);
}

static void a_torn_tail_is_cut_and_reported(void **state)
{
    (void)state;
    for (int kept = 1; kept < KT_BATCH_HEADER_SIZE + 40; kept++) {
        tear_tail(kept, false);
        tear_tail(kept, true);
    }
}

static void a_batch_within_a_torn_record_is_kept_but_not_served(void **state)
{
    (void)state;
    history *h = written_log(true);
    history_append(h);
    history_append(h);
    stored_batch outer = find_batch(h, BATCHES), inner = find_batch(h, BATCHES + 1);
    assert_string_equal(outer.path, inner.path);
    history_close(h);
    bytes.data[outer.position + 8] = 1; /* its length now takes in the next batch, and more */
    bytes.data[outer.position + 18] ^= 1;
    kt_buffer_append(&bytes, "more of the record", 18);
    kt_memory_fs_store(h->memory, outer.path, bytes.data, bytes.len);

    history_check(h);
    HISTORY_REQUIRE(h, kt_seglog_end_offset(h->log) == outer.first);
    /* It may as well be a real one, behind a damaged header. */
    HISTORY_REQUIRE(h, folder_holds(h, bytes.data + inner.position, inner.size));
    history_free(h);
}

static void retire_all_segments(history *h)
{
    history_delete_all(h);
    history_sync(h);
    history_sweep(h);
    history_cut_power(h, 0);
}

/* Flips bits of the byte `at`, and of the byte `also` unless that is the same. */
static void damage_batch(int number, size_t at, size_t also, uint8_t flip, bool checkpoint)
{
    history *h = written_log(checkpoint);
    stored_batch batch = find_batch(h, number);
    history_close(h);
    (void)snprintf(h->label, sizeof h->label, "batch %d, bytes %zu and %zu ^ %#x, checkpoint %d",
                   number, at, also, flip, checkpoint);
    uint8_t *damaged = (uint8_t *)bytes.data + batch.position;
    damaged[at] ^= flip;
    if (also != at)
        damaged[also] ^= flip;
    kt_memory_fs_store(h->memory, batch.path, bytes.data, bytes.len);

    expect_all_but(h, &batch);
    HISTORY_REQUIRE(h, history_reported(h, "damage") && history_reported(h, batch.path));
    HISTORY_REQUIRE(h, kt_seglog_end_offset(h->log) == h->acked);

    history_append(h);
    history_sync(h);
    history_cut_power(h, 0);
    expect_all_but(h, &batch);
    retire_all_segments(h);
    HISTORY_REQUIRE(h, h->failures == 0 && folder_holds(h, damaged, batch.size));
    history_free(h);
}

static void damage_costs_only_its_own_batch(void **state)
{
    (void)state;
    /* The base offset, the length, the magic, the CRC, the last offset, the count, a record. */
    static const size_t places[] = {0, 4, 7, 8, 10, 11, 16, 18, 26, 60, 90};
    for (int number = 0; number < BATCHES; number++)
        for (size_t i = 0; i < sizeof places / sizeof *places; i++)
            for (unsigned flip = 0x01; flip <= 0x80; flip <<= 7) {
                damage_batch(number, places[i], places[i], (uint8_t)flip, true);
                /* With no recovery point, damage to the last batch looks like a torn tail. */
                if (number < BATCHES - 1)
                    damage_batch(number, places[i], places[i], (uint8_t)flip, false);
            }
}

static void a_wrong_length_and_checksum_hide_no_later_batch(void **state)
{
    (void)state;
    static const size_t others[] = {0, 7, 18, 26, 60, 90};
    for (int number = 0; number < BATCHES - 1; number++)
        for (size_t length_byte = 8; length_byte <= 10; length_byte++)
            for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
                damage_batch(number, length_byte, others[i], 0x01, false);
                damage_batch(number, length_byte, others[i], 0x01, true);
            }
}

/* Without the recovery point, a scan takes all that follows such a header for its records. */
static void new_records_do_not_follow_known_damage(void **state)
{
    (void)state;
    history *h = history_new();
    h->config.segment_bytes = 1 << 20;
    history_restart(h);
    for (int i = 0; i < 3; i++)
        history_append(h);
    history_sync(h);
    history_checkpoint(h);
    stored_batch batch = find_batch(h, 1);
    history_close(h);
    static const size_t length_last_offset_and_count[] = {8, 25, 59};
    for (size_t i = 0; i < 3; i++)
        bytes.data[batch.position + length_last_offset_and_count[i]] ^= 1;
    kt_memory_fs_store(h->memory, batch.path, bytes.data, bytes.len);

    batch.end = h->acked;
    expect_all_but(h, &batch);
    history_append(h);
    history_sync(h);
    history_close(h);
    kt_memory_fs_store(h->memory, HISTORY_DIR "/recovery-point", "", 0);
    expect_all_but(h, &batch);
    HISTORY_REQUIRE(h, h->acked > batch.end);
    history_free(h);
}

static void compaction_keeps_damaged_bytes(void **state)
{
    (void)state;
    history *h = written_log(true);
    stored_batch batch = find_batch(h, 1);
    history_close(h);
    bytes.data[batch.position + 90] ^= 1;
    kt_memory_fs_store(h->memory, batch.path, bytes.data, bytes.len);

    history_compact(h);
    history_compact(h);
    history_sweep(h);
    HISTORY_REQUIRE(h, h->compaction.clean_below > batch.end && history_reported(h, "damage"));
    history_cut_power(h, 0);
    HISTORY_REQUIRE(h, folder_holds(h, bytes.data + batch.position, batch.size));
    history_free(h);
}

/* Offsets that consumers may have seen are not given out again. */
static void a_shortened_segment_is_reported(void **state)
{
    (void)state;
    for (int number = 0; number < BATCHES; number++) {
        history *h = written_log(true);
        stored_batch batch = find_batch(h, number);
        history_close(h);
        (void)snprintf(h->label, sizeof h->label, "cut inside batch %d", number);
        kt_memory_fs_store(h->memory, batch.path, bytes.data, batch.position + 70);

        bool served[HISTORY_RECORDS];
        history_fetch(h, served);
        HISTORY_REQUIRE(h, !served[batch.first] && (batch.first == 0 || served[batch.first - 1]));
        HISTORY_REQUIRE(h, history_reported(h, "damage"));
        HISTORY_REQUIRE(h, kt_seglog_end_offset(h->log) == h->acked);
        history_free(h);
    }
}

/* Spoils the file's byte number `at`, or for -1 removes it. False if there is no such byte. */
static bool spoil_helper_file(const char *name, int at)
{
    history *h = written_log(true);
    history_close(h);
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, HISTORY_DIR "/%s", name);
    (void)snprintf(h->label, sizeof h->label, "byte %d of %s", at, name);
    bool exists = kt_memory_fs_load(h->memory, path, &bytes) && at < (int)bytes.len;
    kt_fs *fs = kt_memory_fs_calls(h->memory);
    if (at < 0) {
        assert_int_equal(fs->remove(fs, path), 0);
    } else if (exists) {
        bytes.data[at] ^= 0x04;
        kt_memory_fs_store(h->memory, path, bytes.data, bytes.len);
    }

    history_check(h);
    for (int64_t offset = 0; offset < h->acked; offset++) {
        kt_timed_offset found;
        EXPECT_OK(kt_seglog_find_time(h->log, h->ids[offset], &found, &err));
        HISTORY_REQUIRE(h, found.offset == offset);
    }
    history_check_usable(h);
    history_free(h);
    return exists;
}

static void damage_to_any_other_file_loses_no_record(void **state)
{
    (void)state;
    history *h = written_log(true);
    kt_buffer names = {0};
    assert_int_equal(kt_fs_names(kt_memory_fs_calls(h->memory), HISTORY_DIR, &names), 0);
    history_free(h);
    int cases = 0;
    for (size_t i = 0; i < names.len; i += strlen(names.data + i) + 1)
        for (int at = -1; !kt_ends_with(names.data + i, ".log") && at < 100; at++, cases++)
            if (!spoil_helper_file(names.data + i, at))
                break;
    kt_buffer_free(&names);
    assert_true(cases > 100);
}

static void a_segment_removed_while_open_takes_no_durable_records(void **state)
{
    (void)state;
    history *h = written_log(true);
    history_append(h);
    int64_t acked = h->acked;
    stored_batch last = find_batch(h, BATCHES);
    kt_fs *fs = kt_memory_fs_calls(h->memory);
    assert_int_equal(fs->remove(fs, last.path), 0);
    history_sync(h);
    HISTORY_REQUIRE(h, h->acked == acked);
    HISTORY_REQUIRE(h, history_reported(h, "was removed") && history_reported(h, last.path));
    history_free(h);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_torn_tail_is_cut_and_reported),
        cmocka_unit_test(a_batch_within_a_torn_record_is_kept_but_not_served),
        cmocka_unit_test(damage_costs_only_its_own_batch),
        cmocka_unit_test(a_wrong_length_and_checksum_hide_no_later_batch),
        cmocka_unit_test(new_records_do_not_follow_known_damage),
        cmocka_unit_test(compaction_keeps_damaged_bytes),
        cmocka_unit_test(a_shortened_segment_is_reported),
        cmocka_unit_test(damage_to_any_other_file_loses_no_record),
        cmocka_unit_test(a_segment_removed_while_open_takes_no_durable_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
