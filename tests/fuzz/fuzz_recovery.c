/*
 * The input is a list of edits to a sound log's folder. Whatever they leave, recovery serves only
 * intact batches in order, and a record that is then synced survives a power cut.
 */
#include "protocol/batch_builder.h"
#include "protocol/big_endian.h"
#include "storage/state_file.h"
#include "tests/fuzz/require.h"
#include "tests/unit/memory_fs.h"
#include "tests/unit/whole_compaction.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIR "/t-0"
#define MAX_EDITS 8
#define STATE_HEADER_BYTES 16

enum edit {
    OVERWRITE,
    OVERWRITE_AND_SEAL,
    INSERT,
    TRUNCATE,
    REMOVE,
    COPY,
    EDIT_KINDS
};

typedef struct {
    const uint8_t *at;
    size_t left;
} input;

static kt_memory_fs *memory;
static kt_storage *storage;
static kt_seglog *seglog;
static kt_codecs codecs;
static kt_buffer bytes, names;

static size_t take(input *in, int count)
{
    size_t value = 0;
    for (; count > 0 && in->left > 0; count--, in->left--)
        value = value << 8 | *in->at++;
    return value;
}

static kt_status open_log(void)
{
    kt_storage_opts opts = {.fs = kt_memory_fs_calls(memory), .max_open_files = 3};
    kt_seglog_config config = {.segment_bytes = 300, .index_interval_bytes = 100};
    require(kt_storage_open(&opts, &storage, NULL) == KT_OK);
    return kt_seglog_open(storage, DIR, &config, &seglog, NULL);
}

static void close_log(void)
{
    kt_seglog_close(seglog);
    kt_storage_close(storage);
    require(kt_memory_fs_open_files(memory) == 0);
}

static kt_status append(uint8_t key)
{
    kt_batch header = kt_batch_plain(0);
    kt_batch_builder builder = {0};
    kt_batch_begin(&builder, &header);
    kt_batch_add(&builder,
                 &(kt_batch_record){.timestamp = key, .key = {&key, 1}, .value = {&key, 1}});
    kt_buffer_clear(&bytes);
    require(kt_batch_finish(&builder, &codecs, &bytes, NULL) == KT_OK);
    kt_batch_builder_free(&builder);
    return kt_seglog_append(seglog, bytes.data, bytes.len, NULL, NULL);
}

static void write_sound_log(void)
{
    require(open_log() == KT_OK);
    for (uint8_t i = 0; i < 14; i++) {
        require(append(i % 5) == KT_OK);
        if (i == 9) {
            require(kt_seglog_advance_start(seglog, 1, NULL) == KT_OK);
            require(kt_seglog_sync(seglog, NULL) == KT_OK);
            require(kt_seglog_checkpoint(seglog, NULL) == KT_OK);
        }
    }
    close_log();
}

/* Makes the checksums right again, since no fuzzer guesses one. */
static void seal(const char *path)
{
    uint8_t *data = (uint8_t *)bytes.data;
    if (bytes.len >= STATE_HEADER_BYTES && data[0] == 'K') {
        kt_state_format format = {.version = kt_load_be32(data + 4), .name = "state"};
        memcpy(format.magic, data, 4);
        require(kt_state_write(kt_memory_fs_calls(memory), path, &format, data + STATE_HEADER_BYTES,
                               bytes.len - STATE_HEADER_BYTES, NULL) == KT_OK);
        kt_memory_fs_load(memory, path, &bytes);
        return;
    }
    kt_batch batch;
    for (size_t at = 0; at + KT_BATCH_HEADER_SIZE <= bytes.len; at += batch.size) {
        if (!kt_batch_parse(data + at, &batch) || batch.size > bytes.len - at)
            return;
        kt_batch_seal(&batch, data + at);
    }
}

static bool pick_file(input *in, char *path, size_t size)
{
    kt_buffer_clear(&names);
    require(kt_fs_names(kt_memory_fs_calls(memory), DIR, &names) == 0);
    if (names.len == 0)
        return false;
    size_t at = 0;
    for (size_t skip = take(in, 1) % 16; skip > 0; skip--)
        at = (at + strlen(names.data + at) + 1) % names.len;
    (void)snprintf(path, size, DIR "/%s", names.data + at);
    return kt_memory_fs_load(memory, path, &bytes);
}

static void invent_name(input *in, char *path, size_t size)
{
    static const char *const suffixes[] = {".log", ".index", ".timeindex", ".log.1.deleted"};
    const char *suffix = suffixes[take(in, 1) % (sizeof suffixes / sizeof *suffixes)];
    size_t base_offset = take(in, take(in, 1) % 8 ? 1 : 8);
    (void)snprintf(path, size, DIR "/%020zu%s", base_offset, suffix);
}

static void edit_folder(input *in)
{
    char path[300];
    enum edit edit = (enum edit)(take(in, 1) % EDIT_KINDS);
    if (!pick_file(in, path, sizeof path))
        return;
    size_t at = take(in, 2) % (bytes.len + 1), len = take(in, 1) % 80;
    require(kt_buffer_reserve(&bytes, len + 1));
    if (edit == REMOVE) {
        kt_fs *fs = kt_memory_fs_calls(memory);
        require(fs->remove(fs, path) == 0 && fs->sync_dir(fs, DIR) == 0);
        return;
    }
    if (edit == INSERT) {
        memmove(bytes.data + at + len, bytes.data + at, bytes.len - at);
        bytes.len += len;
    }
    for (size_t i = at; edit <= INSERT && i < at + len && i < bytes.len; i++)
        bytes.data[i] = (char)take(in, 1);
    if (edit == OVERWRITE_AND_SEAL)
        seal(path);
    if (edit == TRUNCATE)
        bytes.len = at;
    if (edit == COPY)
        invent_name(in, path, sizeof path);
    kt_memory_fs_store(memory, path, bytes.data, bytes.len);
}

static kt_status check_batch(void *context, const uint8_t *data, size_t size, kt_error *err)
{
    (void)err;
    int64_t *next = context;
    kt_batch batch;
    require(size >= KT_BATCH_HEADER_SIZE && kt_batch_parse(data, &batch) && batch.size == size);
    require(kt_batch_intact(&batch, data) && batch.base_offset >= *next);
    *next = kt_batch_last_offset(&batch) + 1;
    require(*next <= kt_seglog_end_offset(seglog));
    return KT_OK;
}

/* The offset after the last batch served. */
static int64_t read_all(void)
{
    int64_t next = 0;
    require(kt_seglog_start_offset(seglog) <= kt_seglog_end_offset(seglog));
    require(kt_seglog_replay(seglog, 0, check_batch, &next, NULL) == KT_OK);
    return next;
}

/* These may fail, on records that are malformed under a right checksum. */
static void search_and_compact(void)
{
    kt_timed_offset found;
    (void)kt_seglog_find_time(seglog, 3, &found, NULL);
    (void)kt_seglog_find_max_time(seglog, &found, NULL);
    kt_compaction_state state = {0};
    kt_compaction_rules rules = {.segment_bytes = 1000, .max_lag_ms = INT64_MAX};
    (void)compact_whole(seglog, &state, &rules, NULL);
}

static void use_recovered_log(void)
{
    read_all();
    if (append(9) != KT_OK) {
        require(kt_seglog_end_offset(seglog) > INT64_MAX / 2);
        return;
    }
    require(kt_seglog_sync(seglog, NULL) == KT_OK);
    int64_t end = kt_seglog_end_offset(seglog);
    search_and_compact();
    close_log();
    kt_memory_fs_cut_power(memory, 0);
    require(open_log() == KT_OK);
    require(read_all() == end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory = kt_memory_fs_new();
    write_sound_log();
    input in = {data, size};
    for (int i = 0; i < MAX_EDITS && in.left > 0; i++)
        edit_folder(&in);
    kt_status status = open_log();
    require(status == KT_OK || status == KT_EINVAL); /* a file from a newer release */
    if (status == KT_OK)
        use_recovered_log();
    close_log();
    kt_memory_fs_free(memory);
    return 0;
}
