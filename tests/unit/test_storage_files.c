/* What logs are built on: the descriptor cache, state files, folders and the folder lock. */
#include "expect.h"
#include "memory_fs.h"
#include "storage/file.h"
#include "storage/lock.h"
#include "storage/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_OPEN 3
#define STATE "/data/state"

static const kt_state_format format = {.magic = "TEST", .version = 2, .name = "test state"};

static kt_memory_fs *memory;
static kt_fs *fs;
static kt_storage *storage;
static kt_buffer bytes;

static int set_up(void **state)
{
    (void)state;
    memory = kt_memory_fs_new();
    fs = kt_memory_fs_calls(memory);
    EXPECT_OK(kt_fs_make_dirs(fs, "/data", &err));
    kt_storage_opts opts = {.fs = fs, .max_open_files = MAX_OPEN};
    EXPECT_OK(kt_storage_open(&opts, &storage, &err));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    kt_storage_close(storage);
    int leaked = kt_memory_fs_open_files(memory);
    kt_memory_fs_free(memory);
    kt_buffer_free(&bytes);
    return leaked;
}

static kt_file *file_of(const char *path, int value)
{
    kt_file *file = kt_file_new(storage, path);
    assert_int_equal(kt_file_create(file), 0);
    assert_int_equal(kt_file_write(file, &value, sizeof value, 0), 0);
    return file;
}

static int value_in(kt_file *file)
{
    int value;
    EXPECT_OK(kt_file_read_at(file, &value, sizeof value, 0, &err));
    return value;
}

static void flush_cache(void)
{
    kt_file *others[MAX_OPEN];
    for (int i = 0; i < MAX_OPEN; i++)
        others[i] = file_of("/other", i);
    for (int i = 0; i < MAX_OPEN; i++)
        kt_file_release(others[i]);
    assert_int_equal(fs->remove(fs, "/other"), 0);
}

/* The tests of logs are worth no more than this. */
static void the_memory_fs_keeps_only_what_was_synced(void **state)
{
    (void)state;
    char text[200];
    memset(text, 'x', sizeof text);
    int kept = fs->open(fs, "/data/kept", O_RDWR | O_CREAT);
    assert_int_equal(fs->sync_dir(fs, "/data"), 0);
    int unnamed = fs->open(fs, "/data/unnamed", O_RDWR | O_CREAT);
    assert_int_equal(fs->sync(fs, unnamed), 0);

    assert_int_equal(kt_fs_write_all(fs, kept, text, sizeof text, 0), 0);
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_SYNC});
    assert_int_equal(fs->sync(fs, kept), -EIO);
    assert_int_equal(kt_fs_write_all(fs, kept, text, sizeof text, 200), 0);
    assert_int_equal(fs->sync(fs, kept), 0);
    assert_int_equal(kt_fs_write_all(fs, kept, text, sizeof text, 400), 0);
    fs->close(fs, kept);
    fs->close(fs, unnamed);

    kt_memory_fs_cut_power(memory, 0);
    assert_false(kt_memory_fs_load(memory, "/data/unnamed", &bytes));
    assert_true(kt_memory_fs_load(memory, "/data/kept", &bytes));
    assert_int_equal(bytes.len, 400);
    assert_int_equal(bytes.data[0], 0);
    assert_memory_equal(bytes.data + 200, text, sizeof text);
}

static void only_pins_take_the_cache_beyond_its_bound(void **state)
{
    (void)state;
    enum {
        FILES = 20
    };
    kt_file *files[FILES];
    for (int i = 0; i < FILES; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "/data/%d", i);
        files[i] = file_of(path, i);
    }
    for (int i = 0; i < FILES; i++)
        assert_int_equal(value_in(files[i]), i);
    assert_int_equal(kt_memory_fs_most_open_files(memory), MAX_OPEN);

    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_OPEN, .error = EMFILE});
    for (int i = 0; i < FILES; i++)
        assert_true(kt_file_pin(files[i]) >= 0);
    assert_int_equal(kt_memory_fs_open_files(memory), FILES);
    for (int i = 0; i < FILES; i++)
        kt_file_unpin(files[i]);
    assert_int_equal(kt_memory_fs_open_files(memory), MAX_OPEN);
    for (int i = 0; i < FILES; i++)
        kt_file_release(files[i]);
}

static void a_dropped_file_lasts_until_its_release(void **state)
{
    (void)state;
    kt_file *old = file_of("/data/a", 1);
    assert_int_equal(kt_file_drop(old), 0);
    kt_file *new = file_of("/data/a", 2);
    flush_cache();
    assert_null(kt_sweep_begin(storage));
    assert_int_equal(value_in(old), 1);

    kt_file_release(old);
    kt_storage_sweep(storage);
    assert_int_equal(kt_memory_fs_used_space(memory), sizeof(int));
    assert_int_equal(value_in(new), 2);
    kt_file_release(new);
}

static void readers_outlast_the_removal_of_a_folder(void **state)
{
    (void)state;
    kt_file *live = file_of("/data/a", 1), *dropped = file_of("/data/b", 2);
    kt_file *unlucky = file_of("/data/c", 3);
    assert_int_equal(kt_file_drop(dropped), 0);
    flush_cache();
    kt_file_detach(kt_file_retain(live));
    kt_storage_detach_dropped(storage, "/data");
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_OPEN});
    kt_file_detach(kt_file_retain(unlucky));

    EXPECT_OK(kt_fs_remove_dir(fs, "/data", &err));
    EXPECT_OK(kt_fs_make_dirs(fs, "/data", &err));
    kt_file_release(file_of("/data/c", 4));
    flush_cache();
    assert_int_equal(value_in(live), 1);
    assert_int_equal(value_in(dropped), 2);
    assert_int_equal(kt_file_pin(unlucky), -ESTALE);
    kt_file_release(live);
    kt_file_release(dropped);
    kt_file_release(unlucky);
}

static bool replace_state_under(kt_fault fault, uint64_t seed)
{
    kt_memory_fs_inject(memory, (kt_fault){0});
    EXPECT_OK(kt_state_write(fs, STATE, &format, "old", 3, &err));
    kt_memory_fs_inject(memory, fault);
    bool stored = kt_state_write(fs, STATE, &format, "newer", 5, NULL) == KT_OK;
    assert_int_equal(stored, !kt_memory_fs_has_failed(memory));

    kt_memory_fs_inject(memory, (kt_fault){0});
    kt_memory_fs_cut_power(memory, seed);
    uint32_t version;
    EXPECT_OK(kt_state_read(fs, STATE, &format, &bytes, &version, &err));
    assert_int_equal(version, format.version);
    assert_string_equal(kt_buffer_text(&bytes), stored || bytes.len != 3 ? "newer" : "old");
    return stored;
}

static void a_state_file_is_old_or_new(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        kt_fault fault = {.calls = KT_CALL_ANY, .lasting = seed & 1, .tear = seed & 2};
        while (!replace_state_under(fault, seed < 4 ? 0 : seed))
            fault.skip++;
        assert_true(fault.skip >= 5);
    }
}

static void any_damage_to_a_state_file_is_noticed(void **state)
{
    (void)state;
    uint32_t version;
    EXPECT_OK(kt_state_read(fs, STATE, &format, &bytes, &version, &err));
    assert_int_equal(version, 0);

    EXPECT_OK(kt_state_write(fs, STATE, &format, "contents", 8, &err));
    kt_state_format older = format;
    older.version--;
    EXPECT_ERROR(kt_state_read(fs, STATE, &older, &bytes, &version, &err), KT_EINVAL,
                 "has version 2, and this release reads up to 1");

    kt_buffer file = {0};
    kt_memory_fs_load(memory, STATE, &file);
    for (size_t bit = 0; bit < file.len * 8; bit++) {
        ((uint8_t *)file.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        kt_memory_fs_store(memory, STATE, file.data, file.len);
        ((uint8_t *)file.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        EXPECT_ERROR(kt_state_read(fs, STATE, &format, &bytes, &version, &err), KT_ECORRUPT,
                     "the test state " STATE " is damaged");
        kt_memory_fs_store(memory, STATE, file.data, bit / 8);
        assert_int_equal(kt_state_read(fs, STATE, &format, &bytes, &version, NULL), KT_ECORRUPT);
    }
    kt_buffer_free(&file);
}

static void new_folders_are_durable_even_after_a_retry(void **state)
{
    (void)state;
    bool failed = true;
    for (long skip = 0; failed; skip++) {
        char path[64];
        (void)snprintf(path, sizeof path, "/data/%ld//b/c/", skip);
        kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_ANY, .skip = skip});
        kt_status first = kt_fs_make_dirs(fs, path, NULL);
        failed = kt_memory_fs_has_failed(memory);
        kt_memory_fs_inject(memory, (kt_fault){0});
        if (first != KT_OK)
            EXPECT_OK(kt_fs_make_dirs(fs, path, &err));
        kt_memory_fs_cut_power(memory, 0);
        assert_int_equal(fs->stat(fs, path, NULL, NULL), 0);
    }
}

/* The child holds the lock until `*hold` is closed, or it is killed. */
static pid_t lock_in_child(const char *dir, int *hold)
{
    int ready[2], held[2], fd;
    char locked = 0;
    assert_int_equal(pipe(ready) | pipe(held), 0);
    pid_t child = fork();
    if (child == 0) {
        close(held[1]);
        locked = kt_folder_lock(dir, &fd, NULL) == KT_OK ? 1 : 0;
        _exit(write(ready[1], &locked, 1) != 1 || read(held[0], &locked, 1) != 0);
    }
    close(ready[1]);
    close(held[0]);
    assert_true(read(ready[0], &locked, 1) == 1 && locked);
    close(ready[0]);
    *hold = held[1];
    return child;
}

static void a_lock_names_its_holder_and_ends_with_it(void **state)
{
    (void)state;
    char dir[] = "/tmp/kt-lock-XXXXXX", refusal[64];
    assert_non_null(mkdtemp(dir));
    assert_int_equal(kt_folder_lock_holder(dir), 0);
    int hold, fd;
    pid_t child = lock_in_child(dir, &hold);
    assert_int_equal(kt_folder_lock_holder(dir), child);
    (void)snprintf(refusal, sizeof refusal, "%s is in use by process %d", dir, child);
    EXPECT_ERROR(kt_folder_lock(dir, &fd, &err), KT_EEXIST, refusal);

    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, NULL, 0), child);
    EXPECT_OK(kt_folder_lock(dir, &fd, &err));
    close(fd);
    close(hold);
    EXPECT_OK(kt_fs_remove_dir(kt_fs_system(), dir, &err));
    assert_int_equal(access(dir, F_OK), -1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(the_memory_fs_keeps_only_what_was_synced),
        TEST(only_pins_take_the_cache_beyond_its_bound),
        TEST(a_dropped_file_lasts_until_its_release),
        TEST(readers_outlast_the_removal_of_a_folder),
        TEST(a_state_file_is_old_or_new),
        TEST(any_damage_to_a_state_file_is_noticed),
        TEST(new_folders_are_durable_even_after_a_retry),
        cmocka_unit_test(a_lock_names_its_holder_and_ends_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
