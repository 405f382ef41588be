/* What the hdfs sink's journal says after a write that did not end. */
#include "agent/sinks/hdfs/journal.h"
#include "storage/fs.h"
#include "tests/unit/expect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const char folder_pattern[] = "/tmp/kt-journal-XXXXXX";
static char folder[sizeof folder_pattern];
static kt_hdfs_journal journal;

static void open_journal(kt_hdfs_journal *which)
{
    assert_int_equal(kt_hdfs_journal_open(which, folder, kt_span_of("a1 k1"), NULL), KT_OK);
}

static int set_up(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, "%s", folder_pattern);
    assert_non_null(mkdtemp(folder));
    open_journal(&journal);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    kt_hdfs_journal_close(&journal, true);
    return rmdir(folder);
}

static void restart(void)
{
    kt_hdfs_journal_close(&journal, false);
    open_journal(&journal);
}

static kt_status note_size(int64_t size)
{
    kt_hdfs_note note = {size, 1, "/out/FlumeData.1.tmp", "/out/FlumeData", ""};
    kt_hdfs_journal_add(&journal, &note);
    return kt_hdfs_journal_write(&journal, false, NULL);
}

/* The write stops when its file has `limit` bytes. */
static kt_status note_size_within(int64_t size, rlim_t limit)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, usual.rlim_max}), 0);
    kt_status rc = note_size(size);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    return rc;
}

static bool keep_size(void *latest, const kt_hdfs_note *note)
{
    *(int64_t *)latest = note->size;
    return true;
}

static void expect_read(kt_status status, int64_t size)
{
    int64_t latest = 0;
    assert_int_equal(kt_hdfs_journal_read(&journal, keep_size, &latest, NULL), status);
    assert_int_equal(latest, size);
}

static void the_old_notes_outlast_a_rewrite_that_stops(void **state)
{
    (void)state;
    assert_int_equal(note_size(7), KT_OK);
    for (rlim_t limit = 0; limit < 60; limit += 10) {
        restart();
        assert_int_not_equal(note_size_within(8, limit), KT_OK);
        restart();
        expect_read(KT_OK, 7);
    }
}

static void a_rewritten_journal_is_still_held(void **state)
{
    (void)state;
    assert_int_equal(note_size(7), KT_OK);
    kt_hdfs_journal other;
    open_journal(&other);
    assert_string_not_equal(other.path.data, journal.path.data);
    kt_hdfs_journal_close(&other, true);
}

static void leave_a_long_draft(void)
{
    int fd = creat(kt_buffer_text(&journal.draft), 0600);
    assert_int_equal(ftruncate(fd, 1000), 0);
    assert_int_equal(close(fd), 0);
}

/* The teardown fails if the last one stays in the folder. */
static void a_draft_that_a_kill_left_does_no_harm(void **state)
{
    (void)state;
    leave_a_long_draft();
    assert_int_equal(note_size(7), KT_OK);
    leave_a_long_draft();
    restart();
    expect_read(KT_OK, 7);
}

static void a_long_journal_is_rewritten_and_goes_on(void **state)
{
    (void)state;
    int64_t size = 0;
    do
        assert_int_equal(note_size(++size), KT_OK);
    while (!kt_hdfs_journal_wants_all(&journal));
    assert_int_equal(note_size(++size), KT_OK);
    assert_int_equal(note_size(++size), KT_OK);
    assert_in_range(lseek(journal.fd, 0, SEEK_END), 1, 200);
    restart();
    expect_read(KT_OK, size);
}

/* It could as well be a longer journal cut short, whose old sizes would cut off events. */
static void a_torn_note_is_damage(void **state)
{
    (void)state;
    for (int64_t size = 1; note_size_within(size, 4096) == KT_OK; size++)
        continue;
    restart();
    expect_read(KT_ECORRUPT, 0);
}

/* The sink commits nothing until a journal that it cannot write is empty. */
static void a_journal_whose_folder_is_gone_can_be_emptied(void **state)
{
    (void)state;
    EXPECT_OK(kt_fs_remove_dir(kt_fs_system(), folder, &err));
    assert_int_not_equal(note_size(7), KT_OK);
    EXPECT_OK(kt_hdfs_journal_empty(&journal, &err));
    EXPECT_OK(kt_fs_make_dirs(kt_fs_system(), folder, &err));
    assert_int_equal(note_size(8), KT_OK);
    expect_read(KT_OK, 8);
}

static int failing_sync_dir(kt_fs *fs, const char *path)
{
    (void)fs;
    (void)path;
    return -EIO;
}

static void old_sizes_cannot_return_after_an_unsynced_rename(void **state)
{
    (void)state;
    assert_int_equal(note_size(7), KT_OK);
    restart();
    int replaced = open(journal.path.data, O_RDONLY);
    const kt_fs real = *kt_fs_system();
    kt_fs_system()->sync_dir = failing_sync_dir;
    kt_status rc = note_size(8);
    kt_fs_system()->sync_dir = real.sync_dir;
    assert_int_equal(rc, KT_OK);
    assert_int_equal(lseek(replaced, 0, SEEK_END), 0);
    assert_int_equal(close(replaced), 0);
    expect_read(KT_OK, 8);
}

#define JOURNAL_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        JOURNAL_TEST(the_old_notes_outlast_a_rewrite_that_stops),
        JOURNAL_TEST(a_rewritten_journal_is_still_held),
        JOURNAL_TEST(a_draft_that_a_kill_left_does_no_harm),
        JOURNAL_TEST(a_long_journal_is_rewritten_and_goes_on),
        JOURNAL_TEST(a_torn_note_is_damage),
        JOURNAL_TEST(a_journal_whose_folder_is_gone_can_be_emptied),
        JOURNAL_TEST(old_sizes_cannot_return_after_an_unsynced_rename),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
