/* Giving closed files their final names, be they this run's or those that a crash left. */
#include "agent/sinks/hdfs/files_private.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"

#include <inttypes.h>
#include <pwd.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    QUIET_MS = 30000,
    MAX_NAME_TRIES = 100,
    PAUSE_MS = 500,
    PAUSE_FACTOR = 4, /* a store that hangs gets a fifth of the time of the sink's group */
};

static void forget(kt_hdfs_files *files, kt_hdfs_output *output)
{
    TAILQ_REMOVE(&files->closed, output, link);
    files->closed_count--;
    free(output);
}

static kt_status rename_output(kt_hdfs_files *files, kt_hdfs_note *note, kt_error *err)
{
    kt_hdfs_store *store = files->to.store;
    kt_status rc = KT_EEXIST;
    for (int i = 0; rc == KT_EEXIST && i < MAX_NAME_TRIES; i++) {
        if (i > 0)
            note->number = kt_hdfs_next_number();
        kt_buffer_clear(&files->finished);
        kt_buffer_printf(&files->finished, "%s.%" PRId64 "%s", note->stem, note->number,
                         note->suffix);
        const char *to = kt_buffer_text(&files->finished);
        if (files->finished.failed)
            return kt_fail_nomem(err);
        rc = strcmp(to, note->in_use) ? store->ops->rename(store, note->in_use, to, err) : KT_OK;
    }
    return rc;
}

static kt_status finish_one(kt_hdfs_files *files, kt_hdfs_output *output, kt_error *err)
{
    kt_hdfs_store *store = files->to.store;
    kt_hdfs_note *note = &output->note;
    if (output->written != note->size) {
        kt_status rc = store->ops->cut(store, note->in_use, note->size, err);
        if (rc != KT_OK || note->size == 0)
            return rc;
        output->written = note->size;
    }
    return rename_output(files, note, err);
}

/* KT_NEVER when the tries are used up. With no limit on them, the first ones come sooner. */
static int64_t next_try(const kt_hdfs_conf *conf, int64_t failures)
{
    if (conf->retry_interval_s <= 0 || (conf->close_tries > 0 && failures >= conf->close_tries))
        return KT_NEVER;
    int64_t delay_s = kt_sooner(conf->retry_interval_s, INT32_MAX);
    if (conf->close_tries <= 0)
        delay_s = kt_sooner(delay_s, INT64_C(1) << kt_sooner(failures - 1, 30));
    return kt_deadline(delay_s * 1000);
}

/* False if it is to be tried again. */
static bool attempt(kt_hdfs_files *files, kt_hdfs_output *output)
{
    const kt_logger *logger = &files->to.sink->logger;
    const char *path = output->note.in_use;
    kt_error err;
    kt_status rc = finish_one(files, output, &err);
    if (rc == KT_OK && output->recovered)
        kt_log(logger, KT_LOG_INFO, "finished %s, which the last run left in use", path);
    if (rc == KT_ENOTFOUND && !output->recovered)
        kt_log(logger, KT_LOG_WARNING, "%s was moved or deleted while in use", path);
    if (rc == KT_OK || rc == KT_ENOTFOUND)
        return true;
    output->retry_at = next_try(files->conf, ++output->failures);
    if (output->retry_at == KT_NEVER) {
        kt_log(logger, KT_LOG_ERROR, "%s; %s keeps its in-use name", err.message, path);
        return true;
    }
    /* KT_ESTATE means that HDFS is still cutting it. */
    if (rc != KT_ESTATE && kt_throttle_allows(&files->quiet_until, QUIET_MS))
        kt_log(logger, KT_LOG_WARNING, "%s; %s keeps its in-use name for now", err.message, path);
    return false;
}

int64_t kt_hdfs_files_finish(kt_hdfs_files *files)
{
    int64_t due = files->finish_at > files->paused_until ? files->finish_at : files->paused_until;
    if (kt_now_ms() < due)
        return due;
    files->finish_at = KT_NEVER;
    bool progress = false;
    for (kt_hdfs_output *output, *next = TAILQ_FIRST(&files->closed); (output = next);) {
        next = TAILQ_NEXT(output, link);
        int64_t started = kt_now_ms();
        if (started < output->retry_at) {
            files->finish_at = kt_sooner(files->finish_at, output->retry_at);
        } else if (attempt(files, output)) {
            output->note.size = KT_HDFS_FINISHED;
            kt_hdfs_journal_add(&files->journal, &output->note);
            forget(files, output);
            progress = true;
        } else {
            TAILQ_REMOVE(&files->closed, output, link);
            TAILQ_INSERT_TAIL(&files->closed, output, link);
            files->paused_until = kt_deadline(PAUSE_MS + PAUSE_FACTOR * (kt_now_ms() - started));
            files->finish_at = files->paused_until;
            break;
        }
    }
    /* Should this be lost, the next start finds those files gone, or as they should be. */
    if (progress)
        (void)kt_hdfs_files_record(files, false, NULL);
    return files->finish_at;
}

typedef struct {
    kt_hdfs_files *files;
    void *by_name; /* a tsearch tree of the notes, each the first member of its output */
} recovery;

static int compare_notes(const void *a, const void *b)
{
    return strcmp(((const kt_hdfs_note *)a)->in_use, ((const kt_hdfs_note *)b)->in_use);
}

static bool replay(void *context, const kt_hdfs_note *note)
{
    recovery *state = context;
    kt_hdfs_files *files = state->files;
    kt_hdfs_output **known = (kt_hdfs_output **)tfind(note, &state->by_name, compare_notes);
    if (known) {
        kt_hdfs_output *outdated = *known;
        tdelete(note, &state->by_name, compare_notes);
        forget(files, outdated);
    }
    if (note->size <= 0 || !kt_starts_with(note->in_use, files->to.root))
        return true;
    kt_hdfs_output *output = kt_hdfs_output_new(note);
    if (!output || !tsearch(output, &state->by_name, compare_notes)) {
        free(output);
        return false;
    }
    output->written = INT64_MAX;
    output->recovered = true;
    TAILQ_INSERT_TAIL(&files->closed, output, link);
    files->closed_count++;
    return true;
}

static void leave(void *output)
{
    (void)output;
}

static kt_status open_journal(kt_hdfs_files *files, kt_error *err)
{
    const kt_hdfs_destination *to = &files->to;
    kt_buffer folder = {0}, identity = {0};
    const char *home = getenv("HOME");
    const struct passwd *user = home && *home ? NULL : getpwuid(getuid());
    if (files->conf->journal_folder)
        kt_buffer_puts(&folder, files->conf->journal_folder);
    else
        kt_buffer_printf(&folder, "%s/.flume/hdfs",
                         user            ? user->pw_dir
                         : home && *home ? home
                                         : ".");
    kt_buffer_printf(&identity, "%s\n%s\n%s\n%s", to->sink->agent, to->sink->name, to->addresses,
                     to->root);
    kt_status rc = kt_hdfs_journal_open(&files->journal, kt_buffer_text(&folder),
                                        kt_span_of(kt_buffer_text(&identity)), err);
    kt_buffer_free(&folder);
    kt_buffer_free(&identity);
    return rc;
}

void kt_hdfs_files_recover(kt_hdfs_files *files)
{
    const kt_logger *logger = &files->to.sink->logger;
    kt_error err;
    if (open_journal(files, &err) != KT_OK) {
        kt_log(logger, KT_LOG_WARNING,
               "%s; a crash would leave files with their in-use names; set kt.journalDir",
               err.message);
        return;
    }
    recovery state = {.files = files};
    kt_status rc = kt_hdfs_journal_read(&files->journal, replay, &state, &err);
    tdestroy(state.by_name, leave);
    if (rc == KT_OK)
        return;
    kt_log(logger, KT_LOG_WARNING, "%s; files that the last run left in %s keep their in-use names",
           err.message, files->to.root);
    for (kt_hdfs_output *output, *next = TAILQ_FIRST(&files->closed); (output = next);) {
        next = TAILQ_NEXT(output, link);
        forget(files, output);
    }
}
