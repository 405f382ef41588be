/* A file channel's queue on a memory_fs, for one test at a time. */
#pragma once

#include "agent/channels/disk_queue.h"
#include "memory_fs.h"
#include "numbered_events.h"

#define QUEUE_DIR "/c"
#define FIRST_SEGMENT QUEUE_DIR "/events/00000000000000000000.log"

static kt_memory_fs *memory;
static kt_disk_queue_opts opts;
static kt_disk_queue *queue;
static kt_take takes[3];
static kt_buffer reports; /* the warnings and errors, a line each */

static inline void note_report(void *context, kt_log_level level, const char *message)
{
    (void)context, (void)level;
    kt_buffer_printf(&reports, "%s\n", message);
}

static inline int set_up(void **state)
{
    (void)state;
    memory = kt_memory_fs_new();
    opts = (kt_disk_queue_opts){.fs = kt_memory_fs_calls(memory),
                                .logger = {.write = note_report, .level = KT_LOG_WARNING},
                                .capacity = 100000,
                                .segment_bytes = 1 << 20,
                                .sync_each_put = true,
                                .sync_interval_ms = 5000,
                                .checkpoint_interval_ms = 30000};
    return kt_fs_make_dirs(opts.fs, QUEUE_DIR, NULL) != KT_OK;
}

static inline void end_take(size_t which, bool delivered)
{
    if (takes[which].count > 0)
        (delivered ? kt_disk_queue_commit : kt_disk_queue_rollback)(queue, &takes[which]);
    kt_take_free(&takes[which]);
}

static inline void close_queue(void)
{
    for (size_t i = 0; i < 3; i++)
        end_take(i, false);
    kt_disk_queue_close(queue);
    queue = NULL;
}

/* No file call of the closing takes effect. */
static inline void kill_queue(void)
{
    size_t reported = reports.len;
    kt_memory_fs_inject(memory, (kt_fault){.calls = KT_CALL_ANY, .lasting = true});
    close_queue();
    kt_memory_fs_inject(memory, (kt_fault){0});
    reports.len = reported;
}

static inline int tear_down(void **state)
{
    (void)state;
    close_queue();
    int open_files = kt_memory_fs_open_files(memory);
    kt_memory_fs_free(memory);
    kt_buffer_free(&reports);
    return open_files;
}

static inline void open_queue(void)
{
    EXPECT_OK(kt_disk_queue_open(QUEUE_DIR, &opts, &queue, &err));
}

static inline kt_status try_put(int first, int count, kt_error *err)
{
    kt_chunk *chunk = numbered_chunk(first, count);
    kt_status rc = kt_disk_queue_put(queue, kt_chunk_events(chunk), (size_t)count, err);
    kt_chunk_done(chunk);
    return rc;
}

static inline void put(int first, int count)
{
    EXPECT_OK(try_put(first, count, &err));
}

static inline const char *take(size_t which, size_t most)
{
    EXPECT_OK(kt_disk_queue_take(queue, most, &takes[which], &err));
    return runs_of(takes[which].events, takes[which].count);
}

/* Takes and commits all. */
static inline const char *drain(void)
{
    const char *runs = take(0, SIZE_MAX);
    end_take(0, true);
    assert_int_equal(kt_disk_queue_size(queue), 0);
    return runs;
}

static inline void expect_report(const char *text)
{
    if (!strstr(kt_buffer_text(&reports), text))
        fail_msg("'%s' lacks '%s'", kt_buffer_text(&reports), text);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
