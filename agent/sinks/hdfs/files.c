/*
 * The order of a turn is: data synced, journal synced, takes committed, files renamed. So the
 * journal never says less than the channel has committed, and cutting back to it loses nothing.
 */
#include "agent/sinks/hdfs/files_private.h"
#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_UNFINISHED = 100000,
    MAX_NAME_TRIES = 10000,
};

int64_t kt_hdfs_next_number(void)
{
    static _Atomic int64_t latest;
    int64_t now = kt_epoch_ms(), seen = latest, next;
    do
        next = (seen > now ? seen : now) + 1;
    while (!atomic_compare_exchange_weak(&latest, &seen, next));
    return next;
}

static const char *keep(char **room, const char *text)
{
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

kt_hdfs_output *kt_hdfs_output_new(const kt_hdfs_note *note)
{
    size_t names = strlen(note->in_use) + strlen(note->stem) + strlen(note->suffix) + 3;
    kt_hdfs_output *output = calloc(1, sizeof *output + names);
    if (!output)
        return NULL;
    char *room = output->names;
    output->note = *note;
    output->note.in_use = keep(&room, note->in_use);
    output->note.stem = keep(&room, note->stem);
    output->note.suffix = keep(&room, note->suffix);
    return output;
}

kt_status kt_hdfs_files_open(const kt_hdfs_destination *destination, kt_hdfs_files **out,
                             kt_error *err)
{
    kt_hdfs_files *files = *out = calloc(1, sizeof *files);
    if (!files)
        return kt_fail_nomem(err);
    files->to = *destination;
    files->conf = destination->sink->conf;
    TAILQ_INIT(&files->open);
    TAILQ_INIT(&files->closed);
    kt_status rc = kt_hdfs_encoder_open(&files->conf->format, &files->encoder, err);
    if (rc != KT_OK) {
        free(files);
        *out = NULL;
        return rc;
    }
    kt_hdfs_files_recover(files);
    return KT_OK;
}

void kt_hdfs_files_close(kt_hdfs_files *files)
{
    if (!files)
        return;
    kt_hdfs_output *output;
    TAILQ_FOREACH(output, &files->closed, link)
    output->retry_at = 0;
    files->finish_at = files->paused_until = 0;
    (void)kt_hdfs_files_finish(files);
    if (files->closed_count > 0)
        kt_log(&files->to.sink->logger, KT_LOG_WARNING, "%zu files keep their in-use names%s: %s",
               files->closed_count, files->journal.fd >= 0 ? " until the next start" : "",
               TAILQ_FIRST(&files->closed)->note.in_use);
    kt_hdfs_journal_close(&files->journal, files->closed_count == 0);
    for (kt_hdfs_output *next = TAILQ_FIRST(&files->closed); (output = next); free(output))
        next = TAILQ_NEXT(output, link);
    kt_hdfs_encoder_close(files->encoder);
    kt_buffer_free(&files->bytes);
    kt_buffer_free(&files->in_use);
    kt_buffer_free(&files->stem);
    kt_buffer_free(&files->finished);
    free(files);
}

static kt_status encode(kt_hdfs_files *files, kt_hdfs_encoding *encoding, const kt_event *events,
                        size_t count, kt_span *bytes, kt_error *err)
{
    kt_buffer_clear(&files->bytes);
    kt_status rc = kt_hdfs_encode(files->encoder, encoding, events, count, &files->bytes, err);
    *bytes = (kt_span){files->bytes.data, files->bytes.len};
    return rc == KT_OK && files->bytes.failed ? kt_fail_nomem(err) : rc;
}

static void count_written(kt_hdfs_files *files, kt_hdfs_output *output, size_t len)
{
    if (len > 0 && output->written == output->note.size) {
        output->next_uncommitted = files->uncommitted;
        files->uncommitted = output;
    }
    output->written += (int64_t)len;
}

static kt_hdfs_output *name_output(kt_hdfs_files *files, const char *key, size_t folder_len)
{
    kt_hdfs_affixes affixes = kt_hdfs_affixes_of(files->conf);
    kt_hdfs_note note = {.number = kt_hdfs_next_number(), .suffix = affixes.suffix};
    kt_buffer_clear(&files->stem);
    kt_buffer_printf(&files->stem, "%s%s", files->to.root, key);
    kt_buffer_clear(&files->in_use);
    kt_buffer_printf(&files->in_use, "%s%.*s%s%s.%" PRId64 "%s%s", files->to.root, (int)folder_len,
                     key, affixes.in_use_prefix, key + folder_len, note.number, affixes.suffix,
                     affixes.in_use_suffix);
    note.stem = kt_buffer_text(&files->stem);
    note.in_use = kt_buffer_text(&files->in_use);
    return files->stem.failed || files->in_use.failed ? NULL : kt_hdfs_output_new(&note);
}

/* Other agents may share the folder, the prefix and the millisecond. */
static kt_status create_unique(kt_hdfs_files *files, const char *key, size_t folder_len,
                               kt_span bytes, kt_hdfs_output **out, kt_error *err)
{
    kt_hdfs_store *store = files->to.store;
    for (int i = 0; i < MAX_NAME_TRIES; i++) {
        kt_hdfs_output *output = name_output(files, key, folder_len);
        if (!output)
            return kt_fail_nomem(err);
        kt_status rc = store->ops->create(store, output->note.in_use, bytes, &output->handle, err);
        if (rc == KT_OK && output->handle) {
            *out = output;
            return KT_OK;
        }
        /* What a failure left is not removed, as the name may be another agent's. */
        free(output);
        if (rc != KT_OK)
            return rc;
    }
    return kt_fail(err, KT_EEXIST, "%s exists, as does every name before it", files->in_use.data);
}

kt_status kt_hdfs_files_create(kt_hdfs_files *files, const char *key, size_t folder_len,
                               const kt_event *events, size_t count, kt_hdfs_output **out,
                               kt_error *err)
{
    *out = NULL;
    if (files->closed_count >= MAX_UNFINISHED)
        return kt_fail(err, KT_EFULL, "%zu files are waiting to be renamed", files->closed_count);
    kt_hdfs_encoding encoding = {0};
    kt_span bytes;
    kt_status rc = encode(files, &encoding, events, count, &bytes, err);
    if (rc == KT_OK)
        rc = create_unique(files, key, folder_len, bytes, out, err);
    kt_count(files->to.sink->counters, *out ? KT_CONNECTION_CREATED : KT_CONNECTION_FAILED, 1);
    if (!*out)
        return rc;
    (*out)->encoding = encoding;
    TAILQ_INSERT_TAIL(&files->open, *out, link);
    count_written(files, *out, bytes.len);
    return KT_OK;
}

kt_status kt_hdfs_files_append(kt_hdfs_files *files, kt_hdfs_output *output, const kt_event *events,
                               size_t count, kt_error *err)
{
    kt_span bytes;
    kt_status rc = encode(files, &output->encoding, events, count, &bytes, err);
    if (rc != KT_OK || bytes.len == 0)
        return rc;
    count_written(files, output, bytes.len);
    return files->to.store->ops->append(files->to.store, output->handle, bytes, err);
}

kt_status kt_hdfs_files_sync(kt_hdfs_files *files, kt_hdfs_output *output, kt_error *err)
{
    return files->to.store->ops->sync(files->to.store, output->handle, err);
}

void kt_hdfs_files_end(kt_hdfs_files *files, kt_hdfs_output *output)
{
    files->to.store->ops->close(files->to.store, output->handle);
    output->handle = NULL;
    kt_count(files->to.sink->counters, KT_CONNECTION_CLOSED, 1);
    TAILQ_REMOVE(&files->open, output, link);
    TAILQ_INSERT_TAIL(&files->closed, output, link);
    files->closed_count++;
    files->finish_at = 0;
}

static void note_all(kt_hdfs_journal *journal, const struct kt_hdfs_output_list *list)
{
    const kt_hdfs_output *output;
    TAILQ_FOREACH(output, list, link)
    if (output->note.size > 0)
        kt_hdfs_journal_add(journal, &output->note);
}

kt_status kt_hdfs_files_record(kt_hdfs_files *files, bool sync, kt_error *err)
{
    kt_hdfs_journal *journal = &files->journal;
    if (kt_hdfs_journal_wants_all(journal)) {
        note_all(journal, &files->closed);
        note_all(journal, &files->open);
    }
    for (kt_hdfs_output *output = files->uncommitted; output; output = output->next_uncommitted) {
        kt_hdfs_note note = output->note;
        note.size = output->written;
        kt_hdfs_journal_add(journal, &note);
    }
    return kt_hdfs_journal_write(journal, sync, err);
}

kt_status kt_hdfs_files_commit(kt_hdfs_files *files, kt_error *err)
{
    kt_status rc = kt_hdfs_files_record(files, true, err);
    if (rc != KT_OK && !files->journal_failing)
        kt_log(&files->to.sink->logger, KT_LOG_WARNING,
               "%s; a crash would now leave files with their in-use names", err->message);
    files->journal_failing = rc != KT_OK;
    if (rc != KT_OK && (rc = kt_hdfs_journal_empty(&files->journal, err)) != KT_OK)
        return rc;
    for (; files->uncommitted; files->uncommitted = files->uncommitted->next_uncommitted)
        files->uncommitted->note.size = files->uncommitted->written;
    return KT_OK;
}

void kt_hdfs_files_rollback(kt_hdfs_files *files)
{
    files->uncommitted = NULL;
}
