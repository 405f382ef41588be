/* The catalog's lines, a topic's overrides, and the file on a disk that fails. */
#include "broker/topics/catalog_file.h"
#include "broker/topics/topic_configs.h"
#include "memory_fs.h"
#include "settings_support.h"

#include <stdlib.h>

#define ID "AQIDBAUGBwgJCgsMDQ4PEA"

static const char folder[] = "/data";
static kt_memory_fs *memory;
static kt_fs *disk;
static kt_error err;

static int make_folder(void **state)
{
    (void)state;
    memory = kt_memory_fs_new();
    disk = kt_memory_fs_calls(memory);
    return kt_fs_make_dirs(disk, folder, &err) == KT_OK ? 0 : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    kt_memory_fs_free(memory);
    return 0;
}

static kt_status store(const char *text, const char *before)
{
    kt_buffer next = {0};
    kt_buffer previous = {0};
    kt_buffer_puts(&next, text);
    kt_buffer_puts(&previous, before);
    kt_status status = kt_catalog_file_write(disk, folder, &next, &previous, &err);
    kt_buffer_free(&next);
    kt_buffer_free(&previous);
    return status;
}

static void assert_stored(const char *expected)
{
    kt_buffer text = {0};
    assert_int_equal(kt_catalog_file_read(disk, folder, &text, &err), KT_OK);
    assert_string_equal(kt_buffer_text(&text), expected);
    kt_buffer_free(&text);
}

static void lines_keep_their_format(void **state)
{
    (void)state;
    char name[] = "a.b";
    char overrides[] = "retention.ms=5";
    kt_topic topic = {.name = name, .overrides = overrides, .partition_count = 3};
    for (size_t i = 0; i < sizeof topic.id; i++)
        topic.id[i] = (uint8_t)(i + 1);
    kt_buffer text = {0};
    kt_catalog_line_write(&text, &topic, false);
    kt_catalog_line_write(&text, &topic, true);
    assert_string_equal(kt_buffer_text(&text),
                        "topic a.b " ID " 3 retention.ms=5\ndeleted a.b " ID " 3 \n");
    kt_span rest = {text.data, text.len};
    bool deleted = false;
    for (kt_span one; kt_list_next(&rest, '\n', &one); deleted = true) {
        kt_catalog_line line;
        assert_int_equal(kt_catalog_line_parse(one, &line, &err), KT_OK);
        assert_int_equal(line.deleted, deleted);
        assert_true(kt_span_is(line.name, name));
        assert_memory_equal(line.id, topic.id, sizeof topic.id);
        assert_int_equal(line.partition_count, 3);
        assert_true(kt_span_is(line.overrides, deleted ? "" : overrides));
    }
    kt_buffer_free(&text);
}

static void wrong_lines_are_refused(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "",
        "queue a " ID " 1",
        "deleted ../a " ID " 1",
        "topic .. " ID " 1",
        "topic a short 1",
        "topic a " ID,
        "topic a " ID " 0",
        "topic a " ID " 100001",
    };
    for (size_t i = 0; i < KT_COUNT(lines); i++) {
        kt_catalog_line line;
        assert_int_equal(kt_catalog_line_parse(kt_span_of(lines[i]), &line, &err), KT_ECORRUPT);
    }
}

static void stored_overrides_hold_no_stray_blanks(void **state)
{
    (void)state;
    kt_overrides overrides = {0};
    size_t index;
    assert_int_equal(kt_topic_prop_find(kt_span_of("retention.ms"), &index, &err), KT_OK);
    overrides.values[index] = kt_span_of(" 5\n");
    assert_int_equal(kt_topic_prop_find(kt_span_of("cleanup.policy"), &index, &err), KT_OK);
    overrides.values[index] = kt_span_of("compact ,\n delete");
    char *text = kt_overrides_format(&overrides);
    assert_string_equal(text, "cleanup.policy=compact,delete retention.ms=5");
    free(text);
}

static void a_missing_file_is_empty_only_without_partitions(void **state)
{
    (void)state;
    assert_stored("");
    assert_int_equal(disk->make_dir(disk, "/data/orders-0"), 0);
    kt_buffer text = {0};
    assert_int_equal(kt_catalog_file_read(disk, folder, &text, &err), KT_ECORRUPT);
    assert_contains(err.message, "orders-0");
    kt_buffer_free(&text);
}

/* Fails each call of a write in turn, alone or with all that follow, and then cuts the power. */
static void fail_each_call(bool lasting, uint64_t seed)
{
    bool failed = true;
    for (long skip = 0; failed; skip++) {
        assert_int_equal(store("old", ""), KT_OK);
        kt_memory_fs_inject(
            memory,
            (kt_fault){.calls = KT_CALL_ANY, .skip = skip, .tear = true, .lasting = lasting});
        kt_status status = store("new", "old");
        failed = kt_memory_fs_has_failed(memory);
        kt_memory_fs_inject(memory, (kt_fault){0});
        kt_memory_fs_cut_power(memory, seed);

        kt_buffer text = {0};
        assert_int_equal(kt_catalog_file_read(disk, folder, &text, &err), KT_OK);
        if (strcmp(kt_buffer_text(&text), "new") != 0) {
            assert_int_not_equal(status, KT_OK);
            assert_string_equal(kt_buffer_text(&text), "old");
        }
        kt_buffer_free(&text);
    }
}

static void a_power_cut_leaves_the_answered_catalog_or_the_one_before(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        fail_each_call(false, seed);
        fail_each_call(true, seed);
    }
}

static void a_change_that_cannot_be_synced_is_taken_back(void **state)
{
    (void)state;
    assert_int_equal(store("old", ""), KT_OK);
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_SYNC_DIR, .lasting = true});
    assert_int_not_equal(store("new", "old"), KT_OK);
    assert_stored("old");
}

static void a_full_disk_still_takes_one_change_after_another(void **state)
{
    (void)state;
    assert_int_equal(store("old", ""), KT_OK);
    kt_memory_fs_limit_space(memory, kt_memory_fs_used_space(memory));
    assert_int_equal(store("new", "old"), KT_OK);
    assert_stored("new");
    assert_int_equal(store("newer", "new"), KT_OK);
    assert_stored("newer");
}

#define ON_DISK(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_keep_their_format),
        cmocka_unit_test(wrong_lines_are_refused),
        cmocka_unit_test(stored_overrides_hold_no_stray_blanks),
        ON_DISK(a_missing_file_is_empty_only_without_partitions),
        ON_DISK(a_change_that_cannot_be_synced_is_taken_back),
        ON_DISK(a_full_disk_still_takes_one_change_after_another),
        ON_DISK(a_power_cut_leaves_the_answered_catalog_or_the_one_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
