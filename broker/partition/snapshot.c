#include "broker/partition/snapshot.h"

#include "base/error.h"
#include "storage/state_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const kt_state_format format = {.magic = "KTPS", .version = 1, .name = "producer snapshot"};

static char *path_in(const kt_seglog *log)
{
    char *path;
    return asprintf(&path, "%s/producer-state", kt_seglog_dir(log)) < 0 ? NULL : path;
}

kt_status kt_snapshot_take(kt_snapshot *snapshot, const kt_seglog *log,
                           const kt_sequences *sequences, kt_error *err)
{
    *snapshot = (kt_snapshot){.path = path_in(log), .has_producers = sequences->count > 0};
    if (!snapshot->path)
        return kt_fail_nomem(err);
    kt_write_i64(&snapshot->body, kt_seglog_end_offset(log));
    kt_sequences_encode(sequences, &snapshot->body);
    return kt_writer_check(&snapshot->body, err);
}

kt_status kt_snapshot_store(const kt_snapshot *snapshot, kt_fs *fs, kt_error *err)
{
    const kt_writer *body = &snapshot->body;
    /* Losing an empty one only costs a longer replay. */
    return snapshot->has_producers
               ? kt_state_write(fs, snapshot->path, &format, body->data, body->len, err)
               : kt_state_write_hint(fs, snapshot->path, &format, body->data, body->len, err);
}

kt_status kt_snapshot_discard(const kt_snapshot *snapshot, kt_fs *fs, kt_error *err)
{
    int rc = fs->remove(fs, snapshot->path);
    if (rc == 0 || rc == -ENOENT)
        rc = kt_fs_sync_parent(fs, snapshot->path);
    return rc < 0 ? kt_fail_errno(err, -rc, "remove %s", snapshot->path) : KT_OK;
}

void kt_snapshot_free(kt_snapshot *snapshot)
{
    free(snapshot->path);
    kt_writer_free(&snapshot->body);
    *snapshot = (kt_snapshot){0};
}

kt_status kt_snapshot_decode(const void *data, size_t len, kt_sequences *sequences, int64_t *offset,
                             kt_error *err)
{
    kt_reader in = kt_reader_of(data, len);
    int64_t covered = kt_read_i64(&in, "offset");
    if (covered < 0)
        kt_reader_fail(&in, "offset", "is negative");
    kt_status rc = kt_sequences_decode(sequences, &in, err);
    *offset = rc == KT_OK ? covered : 0;
    return rc;
}

kt_status kt_snapshot_load(const kt_seglog *log, kt_fs *fs, kt_sequences *sequences,
                           int64_t *offset, kt_error *err)
{
    *offset = 0;
    char *path = path_in(log);
    if (!path)
        return kt_fail_nomem(err);
    kt_buffer body = {0};
    uint32_t version = 0;
    kt_status rc = kt_state_read(fs, path, &format, &body, &version, err);
    if (rc == KT_OK && version > 0) {
        rc = kt_snapshot_decode(body.data, body.len, sequences, offset, err);
        if (rc != KT_OK)
            kt_wrap(err, rc, "%s", path);
    }
    kt_buffer_free(&body);
    free(path);
    return rc;
}
