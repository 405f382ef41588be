#include "storage/rewrite.h"

#include "base/error.h"
#include "storage/file.h"
#include "storage/log_private.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DRAFT_BUFFER_BYTES = 256 * 1024
};

size_t kt_seglog_segment_count(const kt_seglog *log)
{
    return log->count;
}

kt_segment_info kt_seglog_segment(const kt_seglog *log, size_t index)
{
    const kt_segment *segment = log->segments[index];
    const kt_segment *next = index + 1 < log->count ? log->segments[index + 1] : NULL;
    return (kt_segment_info){
        .base_offset = segment->base_offset,
        .end_offset = next ? next->base_offset : segment->now.end_offset,
        .size = segment->now.size,
        .first_timestamp = segment->now.first_timestamp,
        .max_timestamp = segment->now.max_timestamp,
        /* Without a successor, a crash would make it the active segment again. Sealing a draft
         * syncs the folder, so the successor only has to exist. */
        .durable = next && next->file && segment->listed && !segment->doubtful &&
                   segment->durable.size == segment->now.size,
    };
}

/* Sources */

struct kt_segment_source {
    kt_seglog *log;
    int64_t base_offset;
    kt_scan scan;
    bool damaged;
};

kt_status kt_segment_source_open(kt_seglog *log, size_t index, kt_segment_source **out,
                                 kt_error *err)
{
    kt_segment_source *source = *out = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->log = kt_seglog_retain_handle(log);
    source->base_offset = log->segments[index]->base_offset;
    kt_status rc = kt_segment_scan_open(log->segments[index], &source->scan, err);
    if (rc != KT_OK) {
        kt_segment_source_close(source);
        *out = NULL;
    }
    return rc;
}

kt_status kt_segment_source_next(kt_segment_source *source, const uint8_t **batch, size_t *size,
                                 kt_error *err)
{
    kt_scan *scan = &source->scan;
    *batch = NULL;
    *size = 0;
    if (!kt_scan_more(scan)) {
        kt_buffer_free(&scan->window); /* a pass has many sources open, and reads one at a time */
        return KT_OK;
    }
    kt_batch header;
    kt_status rc = kt_scan_batch(scan, true, &header, err);
    source->damaged = rc == KT_ECORRUPT;
    if (rc != KT_OK || (rc = kt_scan_bytes(scan, scan->position, header.size, batch, err)) != KT_OK)
        return rc;
    *size = header.size;
    kt_scan_advance(scan, &header);
    return KT_OK;
}

void kt_segment_source_close(kt_segment_source *source)
{
    if (!source)
        return;
    kt_segment *segment = kt_seglog_segment_of(source->log, source->base_offset, source->scan.file);
    if (segment && source->damaged)
        kt_segment_inspect(segment, &source->scan);
    kt_segment_scan_close(&source->scan);
    kt_seglog_release_handle(source->log);
    free(source);
}

/* Drafts */

struct kt_segment_draft {
    kt_seglog *log;
    kt_segment *segment; /* NULL once committed */
    int64_t end_offset;
    int32_t index_interval;
    int fd; /* pinned, unless negative */
    kt_buffer unwritten;
    int64_t written;
    bool sealed;
    char path[PATH_MAX];
};

static kt_status check_replaceable(const kt_seglog *log, size_t index, size_t count, kt_error *err)
{
    bool durable = count > 0 && index < log->count && count < log->count - index;
    for (size_t i = index; durable && i < index + count; i++)
        durable = kt_seglog_segment(log, i).durable;
    if (!durable)
        return kt_fail(err, KT_EINVAL, "%s: only closed, synced segments can be replaced",
                       log->dir);
    return KT_OK;
}

static kt_status create_draft_file(kt_segment_draft *draft, kt_error *err)
{
    /* Unique, since a draft can outlive its log, and a new log can take over the folder's name. */
    static atomic_uint drafts;
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%u" KT_DRAFT_SUFFIX, ++drafts);
    kt_segment *segment = draft->segment;
    kt_segment_path(draft->log, segment->base_offset, suffix, draft->path);
    if (!(segment->file = kt_file_new(draft->log->storage, draft->path)))
        return kt_fail_nomem(err);
    int rc = kt_file_create(segment->file);
    if (rc == 0)
        rc = draft->fd = kt_file_pin(segment->file);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot create %s", draft->path) : KT_OK;
}

kt_status kt_segment_draft_open(kt_seglog *log, size_t index, size_t count, kt_segment_draft **out,
                                kt_error *err)
{
    *out = NULL;
    kt_status rc = check_replaceable(log, index, count, err);
    if (rc != KT_OK || (rc = kt_swap_resume(log, err)) != KT_OK)
        return rc;
    kt_segment_draft *draft = calloc(1, sizeof *draft);
    if (!draft)
        return kt_fail_nomem(err);
    draft->log = kt_seglog_retain_handle(log);
    draft->end_offset = log->segments[index + count]->base_offset;
    draft->index_interval = log->config.index_interval_bytes;
    draft->fd = -1;
    draft->segment = kt_segment_new(log, log->segments[index]->base_offset);
    rc = draft->segment ? create_draft_file(draft, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        *out = draft;
    else
        kt_segment_draft_close(draft);
    return rc;
}

static kt_status write_out(kt_segment_draft *draft, kt_error *err)
{
    kt_buffer *bytes = &draft->unwritten;
    if (bytes->failed)
        return kt_fail_nomem(err);
    int rc = kt_fs_write_all(draft->log->fs, draft->fd, bytes->data, bytes->len, draft->written);
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot write %s", draft->path);
    draft->written += (int64_t)bytes->len;
    kt_buffer_clear(bytes);
    return KT_OK;
}

kt_status kt_segment_draft_append(kt_segment_draft *draft, const void *batch, size_t size,
                                  kt_error *err)
{
    kt_segment *segment = draft->segment;
    kt_batch header;
    if (size < KT_BATCH_HEADER_SIZE || !kt_batch_parse(batch, &header) || header.size != size ||
        header.base_offset < segment->now.end_offset ||
        kt_batch_last_offset(&header) >= draft->end_offset)
        return kt_fail(err, KT_EINVAL, "%s: a batch is malformed or out of order", draft->path);
    if (segment->now.size + (int64_t)size > INT32_MAX ||
        kt_batch_last_offset(&header) - segment->base_offset > INT32_MAX)
        return kt_fail(err, KT_ETOOLARGE, "%s has outgrown a segment", draft->path);
    kt_buffer_append(&draft->unwritten, batch, size);
    if (draft->unwritten.failed || !kt_segment_reserve(segment))
        return kt_fail_nomem(err);
    kt_segment_note(segment, &header, segment->now.size, draft->index_interval);
    return draft->unwritten.len >= DRAFT_BUFFER_BYTES ? write_out(draft, err) : KT_OK;
}

kt_status kt_segment_draft_seal(kt_segment_draft *draft, kt_error *err)
{
    kt_fs *fs = draft->log->fs;
    kt_status rc = write_out(draft, err);
    if (rc != KT_OK)
        return rc;
    if (!kt_segment_seal(draft->segment))
        return kt_fail_nomem(err);
    int failure = fs->sync(fs, draft->fd);
    if (failure == 0 && !draft->log->closed) /* for the successor, and the previous swap */
        failure = fs->sync_dir(fs, draft->log->dir);
    if (failure != 0)
        return kt_fail_errno(err, -failure, "cannot sync %s", draft->path);
    draft->sealed = true;
    return KT_OK;
}

static void unpin(kt_segment_draft *draft)
{
    if (draft->fd >= 0)
        kt_file_unpin(draft->segment->file);
    draft->fd = -1;
}

kt_status kt_segment_draft_commit(kt_segment_draft *draft, kt_error *err)
{
    kt_seglog *log = draft->log;
    kt_segment *segment = draft->segment;
    if (!draft->sealed || !segment)
        return kt_fail(err, KT_EINVAL, "%s is not a sealed draft", draft->path);
    size_t first = kt_seglog_locate(log, segment->base_offset);
    size_t after = kt_seglog_locate(log, draft->end_offset);
    if (log->closed || log->segments[first]->base_offset != segment->base_offset ||
        log->segments[after]->base_offset != draft->end_offset)
        return kt_fail(err, KT_ESTATE, "the segments that %s replaces are gone", draft->path);
    for (size_t i = first; i < after; i++) {
        kt_status rc = kt_segment_save_damage(log->segments[i], err);
        if (rc != KT_OK)
            return rc;
    }
    unpin(draft);
    segment->durable = segment->now;
    segment->listed = true;
    if (segment->now.size > 0)
        kt_segment_mark_verified(segment, 0, segment->now.size);
    return kt_swap_in(log, first, after - first, &draft->segment, err);
}

void kt_segment_draft_close(kt_segment_draft *draft)
{
    if (!draft)
        return;
    if (draft->segment && draft->segment->file) {
        unpin(draft);
        (void)draft->log->fs->remove(draft->log->fs, draft->path); /* or else the next start does */
    }
    kt_segment_free(draft->segment);
    kt_buffer_free(&draft->unwritten);
    kt_seglog_release_handle(draft->log);
    free(draft);
}
