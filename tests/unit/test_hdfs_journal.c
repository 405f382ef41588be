/* What the hdfs sink's journal says after a write that did not end. */
#include "agent/sinks/hdfs/journal.h"
#include "storage/fs.h"
#include "tests/unit/expect.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096
};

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

/* No file grows past `limit`, which leaves the bytes that a kill at that point would. */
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

static void a_draft_that_a_kill_left_is_ignored_and_removed(void **state)
{
    (void)state;
    assert_int_equal(note_size(7), KT_OK);
    char draft[sizeof folder + 64];
    (void)snprintf(draft, sizeof draft, "%s.tmp", journal.path.data);
    assert_int_equal(close(creat(draft, 0600)), 0);
    restart();
    expect_read(KT_OK, 7);
    kt_hdfs_journal_close(&journal, true);
    assert_int_not_equal(access(draft, F_OK), 0);
}

/* Returns the last size that was written whole. */
static int64_t tear_at(rlim_t limit)
{
    int64_t size = 1;
    while (note_size_within(size, limit) == KT_OK)
        size++;
    restart();
    return size - 1;
}

static void a_note_torn_between_pages_was_never_written(void **state)
{
    (void)state;
    int64_t whole = tear_at(PAGE_BYTES);
    expect_read(KT_OK, whole);
}

static void a_note_that_ends_elsewhere_is_damage(void **state)
{
    (void)state;
    (void)tear_at(PAGE_BYTES + 1);
    expect_read(KT_ECORRUPT, 0);
}

static void a_tear_excuses_no_damage_before_it(void **state)
{
    (void)state;
    (void)tear_at(PAGE_BYTES);
    assert_int_equal(kt_fs_write_all(kt_fs_system(), journal.fd, "?", 1, PAGE_BYTES / 2), 0);
    expect_read(KT_ECORRUPT, 0);
}

#define JOURNAL_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        JOURNAL_TEST(the_old_notes_outlast_a_rewrite_that_stops),
        JOURNAL_TEST(a_rewritten_journal_is_still_held),
        JOURNAL_TEST(a_draft_that_a_kill_left_is_ignored_and_removed),
        JOURNAL_TEST(a_note_torn_between_pages_was_never_written),
        JOURNAL_TEST(a_note_that_ends_elsewhere_is_damage),
        JOURNAL_TEST(a_tear_excuses_no_damage_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
