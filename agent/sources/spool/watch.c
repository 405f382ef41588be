/* The source's loop: it looks for files, has them sent, and completes those that are delivered. */
#include "agent/sources/spool/state.h"
#include "base/clock.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool kt_spool_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_ino == now->st_ino && then->st_size == now->st_size &&
           memcmp(&then->st_ctim, &now->st_ctim, sizeof now->st_ctim) == 0;
}

void kt_spool_path(const kt_spool *source, const kt_spool_file *file, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s", source->folder.path, file->name) >= PATH_MAX)
        path[0] = '\0';
}

static bool has_writer(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool written = kt_spool_being_written(fd);
    (void)close(fd);
    return written;
}

static bool still_unchanged(const kt_spool_file *file, const char *path)
{
    struct stat now;
    return stat(path, &now) == 0 && kt_spool_unchanged(&file->seen, &now);
}

/* A writer that has come since the read would add its lines to a file that is never read again. */
static void complete(kt_spool *source, kt_spool_file *file, const char *path)
{
    if (has_writer(path) || !still_unchanged(file, path))
        return;
    kt_error err;
    if (kt_spool_complete(&source->folder, file->name, &err) == KT_OK) {
        kt_spool_progress_forget(file);
    } else if (!file->complained) {
        file->complained = true;
        kt_log(&source->context->logger, KT_LOG_ERROR, "%s is delivered, but not completed: %s",
               KT_SHOW(path), err.message);
    }
}

/* A file that changed after it was read is not completed: the next look reads what is new. */
static void conclude(kt_spool *source, kt_spool_file *file)
{
    char path[PATH_MAX];
    kt_spool_path(source, file, path);
    struct stat now;
    bool found = stat(path, &now) == 0;
    if (found ? now.st_ino != file->seen.st_ino : errno == ENOENT)
        kt_spool_progress_forget(file);
    else if (found && file->stage == KT_SPOOL_READ && kt_spool_unchanged(&file->seen, &now))
        complete(source, file, path);
    else
        file->stage = KT_SPOOL_STUCK;
}

bool kt_spool_conclude(kt_spool *source)
{
    bool waiting = false;
    kt_bell_clear(source->settled);
    for (size_t i = 0; i < KT_SPOOL_SLOTS; i++) {
        kt_spool_file *file = kt_spool_progress_slot(source->progress, i);
        if (file->stage != KT_SPOOL_READ && file->stage != KT_SPOOL_STUCK)
            continue;
        if (kt_spool_progress_delivered(file))
            conclude(source, file);
        else
            waiting = true;
    }
    return waiting;
}

/* Until a file's chunks have settled, the stop or the deadline. */
static void doze(const kt_spool *source, int64_t deadline)
{
    struct pollfd bells[] = {{.fd = kt_bell_fd(source->settled), .events = POLLIN},
                             {.fd = kt_bell_fd(source->context->stop), .events = POLLIN}};
    (void)poll(bells, KT_COUNT(bells), kt_time_left(deadline, INT_MAX));
}

/* NULL at the stop, or when stuck files hold every slot. */
static kt_spool_file *await_slot(kt_spool *source, const kt_spool_entry *entry)
{
    while (!kt_bell_rung(source->context->stop)) {
        bool waiting = kt_spool_conclude(source);
        kt_spool_file *file =
            kt_spool_progress_claim(source->progress, entry->name, entry->info.st_ino);
        if (file || !waiting)
            return file;
        doze(source, KT_NEVER);
    }
    return NULL;
}

static bool is_due(kt_spool *source, const kt_spool_entry *entry)
{
    kt_spool_file *file = kt_spool_progress_find(source->progress, entry->name, entry->info.st_ino);
    return !file || file->stage == KT_SPOOL_SAVED ||
           (file->stage == KT_SPOOL_STUCK && kt_spool_progress_delivered(file) &&
            !kt_spool_unchanged(&file->seen, &entry->info));
}

/* The progress of files that went while the agent was stopped. */
static void forget_absent(kt_spool *source, const kt_spool_listing *listing)
{
    for (size_t i = 0; i < KT_SPOOL_SLOTS; i++) {
        kt_spool_file *file = kt_spool_progress_slot(source->progress, i);
        bool absent = file->stage == KT_SPOOL_SAVED;
        for (const kt_spool_entry *entry = listing->entries;
             absent && entry != listing->entries + listing->count; entry++)
            absent =
                kt_spool_progress_find(source->progress, entry->name, entry->info.st_ino) != file;
        if (absent)
            kt_spool_progress_forget(file);
    }
}

/* Leaves only the files to read, as those under way may be completed before their turn comes. */
static void list_due(kt_spool *source, kt_spool_listing *listing)
{
    kt_error err;
    bool failed = kt_spool_list(&source->folder, listing, &err) != KT_OK;
    if (failed && !source->listing_failed)
        kt_log(&source->context->logger, KT_LOG_ERROR, "%s", err.message);
    source->listing_failed = failed;
    if (!failed)
        forget_absent(source, listing);

    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        if (is_due(source, &listing->entries[i]))
            listing->entries[kept++] = listing->entries[i];
        else
            free(listing->entries[i].name);
    }
    listing->count = kept;
}

static kt_status send_waiting_files(kt_spool *source, bool *any, kt_error *err)
{
    kt_spool_listing listing = {0};
    list_due(source, &listing);
    kt_status rc = KT_OK;
    for (size_t i = 0; i < listing.count; i++) {
        kt_spool_file *file = await_slot(source, &listing.entries[i]);
        if (!file && !kt_bell_rung(source->context->stop))
            rc = kt_fail(err, KT_EFULL, "%d files in %s are unfinished; see the errors above",
                         KT_SPOOL_SLOTS, source->folder.path);
        if (!file)
            break;
        *any |= kt_spool_send_file(source, file, &listing.entries[i].info);
    }
    kt_spool_listing_clear(&listing);
    return rc;
}

kt_status kt_spool_run(void *self, kt_error *err)
{
    kt_spool *source = self;
    kt_status rc = KT_OK;
    for (int64_t next_look = 0; rc == KT_OK && !kt_bell_rung(source->context->stop);) {
        kt_spool_conclude(source);
        if (kt_now_ms() < next_look) {
            doze(source, next_look);
            continue;
        }
        bool any = false;
        rc = send_waiting_files(source, &any, err);
        next_look = any ? 0 : kt_deadline(source->conf->poll_delay_ms);
    }
    return rc;
}
