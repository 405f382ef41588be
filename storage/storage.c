/*
 * The descriptor cache and the life of a file. A kt_file is on at most one list of each kind:
 *
 *     idle      open and not pinned, least recently used first; these are closed to make room
 *     dropped   renamed aside, and still referred to
 *     doomed    renamed aside and released, waiting for a sweep
 */
#include "storage/storage.h"

#include "base/error.h"
#include "storage/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    DEFAULT_MAX_OPEN_FILES = 256
};

struct kt_file {
    kt_storage *storage;
    char *path;
    int fd; /* -1 while closed */
    unsigned references;
    unsigned pins;
    bool dropped;
    bool detached; /* its path means nothing any more, so it is never opened again */
    bool held;     /* has a pin of its own, until the last release */
    int remove_error;
    TAILQ_ENTRY(kt_file) idle_link;
    LIST_ENTRY(kt_file) drop_link;
};

LIST_HEAD(file_list, kt_file);

struct kt_storage {
    kt_fs *fs;
    kt_logger logger;
    size_t max_open_files;
    size_t open_files;
    uint64_t drops;
    TAILQ_HEAD(, kt_file) idle;
    struct file_list dropped;
    kt_file *doomed; /* chained by drop_link.le_next */
};

struct kt_sweep {
    kt_storage *storage;
    kt_file *files;
};

static kt_file *free_doomed(kt_file *file)
{
    kt_file *next = LIST_NEXT(file, drop_link);
    free(file->path);
    free(file);
    return next;
}

kt_status kt_storage_open(const kt_storage_opts *opts, kt_storage **out, kt_error *err)
{
    kt_storage *storage = *out = calloc(1, sizeof *storage);
    if (!storage)
        return kt_fail_nomem(err);
    storage->fs = opts->fs ? opts->fs : kt_fs_system();
    storage->logger = opts->logger;
    storage->max_open_files = opts->max_open_files ? opts->max_open_files : DEFAULT_MAX_OPEN_FILES;
    TAILQ_INIT(&storage->idle);
    LIST_INIT(&storage->dropped);
    return KT_OK;
}

void kt_storage_close(kt_storage *storage)
{
    if (!storage)
        return;
    /* Unlinking can be slow, and the next recovery does it. */
    for (kt_file *file = storage->doomed; file;)
        file = free_doomed(file);
    free(storage);
}

kt_fs *kt_storage_fs(const kt_storage *storage)
{
    return storage->fs;
}

const kt_logger *kt_storage_logger(const kt_storage *storage)
{
    return &storage->logger;
}

/* Descriptors */

static void close_idle(kt_file *file)
{
    kt_storage *storage = file->storage;
    TAILQ_REMOVE(&storage->idle, file, idle_link);
    storage->fs->close(storage->fs, file->fd);
    storage->open_files--;
    file->fd = -1;
}

static void shrink_cache(kt_storage *storage, size_t limit)
{
    while (storage->open_files > limit && !TAILQ_EMPTY(&storage->idle))
        close_idle(TAILQ_FIRST(&storage->idle));
}

/* Leaves the file idle. */
static int open_descriptor(kt_file *file, int flags)
{
    kt_storage *storage = file->storage;
    if (file->detached)
        return -ESTALE;
    shrink_cache(storage, storage->max_open_files - 1);
    int fd = storage->fs->open(storage->fs, file->path, flags);
    if ((fd == -EMFILE || fd == -ENFILE) && !TAILQ_EMPTY(&storage->idle)) {
        /* Sockets took the rest. Make room for folder syncs and state files as well. */
        shrink_cache(storage, storage->open_files / 2);
        fd = storage->fs->open(storage->fs, file->path, flags);
    }
    if (fd < 0)
        return fd;
    file->fd = fd;
    storage->open_files++;
    TAILQ_INSERT_TAIL(&storage->idle, file, idle_link);
    return 0;
}

int kt_file_pin(kt_file *file)
{
    int rc = file->fd < 0 ? open_descriptor(file, O_RDWR) : 0;
    if (rc != 0)
        return rc;
    if (file->pins++ == 0)
        TAILQ_REMOVE(&file->storage->idle, file, idle_link);
    return file->fd;
}

void kt_file_unpin(kt_file *file)
{
    kt_storage *storage = file->storage;
    if (--file->pins > 0)
        return;
    TAILQ_INSERT_TAIL(&storage->idle, file, idle_link);
    shrink_cache(storage, storage->max_open_files);
}

/* References */

kt_file *kt_file_new(kt_storage *storage, const char *path)
{
    kt_file *file = malloc(sizeof *file);
    char *copy = strdup(path);
    if (!file || !copy) {
        free(file);
        free(copy);
        return NULL;
    }
    *file = (kt_file){.storage = storage, .path = copy, .fd = -1, .references = 1};
    return file;
}

kt_file *kt_file_retain(kt_file *file)
{
    file->references++;
    return file;
}

void kt_file_release(kt_file *file)
{
    if (!file || --file->references > 0)
        return;
    if (file->held)
        kt_file_unpin(file);
    if (file->fd >= 0)
        close_idle(file);
    if (!file->dropped) {
        free(file->path);
        free(file);
        return;
    }
    LIST_REMOVE(file, drop_link);
    LIST_NEXT(file, drop_link) = file->storage->doomed;
    file->storage->doomed = file;
}

/* If it cannot be opened now, its readers get an error, and never another file's bytes. */
static void hold_open(kt_file *file)
{
    if (!file->detached)
        file->held = kt_file_pin(file) >= 0;
    file->detached = true;
}

void kt_file_detach(kt_file *file)
{
    if (file && file->references > 1)
        hold_open(file);
    kt_file_release(file);
}

void kt_storage_detach_dropped(kt_storage *storage, const char *dir)
{
    size_t len = strlen(dir);
    for (kt_file *file = LIST_FIRST(&storage->dropped); file; file = LIST_NEXT(file, drop_link))
        if (strncmp(file->path, dir, len) == 0 && file->path[len] == '/')
            hold_open(file);
}

/* Contents */

const char *kt_file_path(const kt_file *file)
{
    return file->path;
}

int kt_file_create(kt_file *file)
{
    if (file->fd >= 0)
        return kt_file_truncate(file, 0);
    return open_descriptor(file, O_RDWR | O_CREAT | O_TRUNC);
}

kt_status kt_file_read_at(kt_file *file, void *data, size_t len, int64_t position, kt_error *err)
{
    int fd = kt_file_pin(file);
    if (fd < 0)
        return kt_fail_errno(err, -fd, "cannot open %s", file->path);
    int rc = kt_fs_read_all(file->storage->fs, fd, data, len, position);
    kt_file_unpin(file);
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot read %zu bytes at byte %" PRId64 " of %s", len,
                             position, file->path);
    return KT_OK;
}

int kt_file_write(kt_file *file, const void *data, size_t len, int64_t position)
{
    int fd = kt_file_pin(file);
    if (fd < 0)
        return fd;
    int rc = kt_fs_write_all(file->storage->fs, fd, data, len, position);
    kt_file_unpin(file);
    return rc;
}

int kt_file_truncate(kt_file *file, int64_t size)
{
    int fd = kt_file_pin(file);
    if (fd < 0)
        return fd;
    int rc = file->storage->fs->truncate(file->storage->fs, fd, size);
    kt_file_unpin(file);
    return rc;
}

/* Names */

/* Takes `path`, which is from malloc or NULL. */
static int move_to(kt_file *file, char *path)
{
    if (!path)
        return -ENOMEM;
    kt_fs *fs = file->storage->fs;
    int rc = file->detached ? -ESTALE : fs->rename(fs, file->path, path);
    if (rc != 0) {
        free(path);
        return rc;
    }
    free(file->path);
    file->path = path;
    return 0;
}

int kt_file_rename(kt_file *file, const char *path)
{
    return move_to(file, strdup(path));
}

int kt_file_drop(kt_file *file)
{
    if (file->dropped)
        return 0;
    kt_storage *storage = file->storage;
    char *aside;
    if (asprintf(&aside, "%s.%" PRIu64 KT_DROPPED_SUFFIX, file->path, ++storage->drops) < 0)
        return -ENOMEM;
    int rc = move_to(file, aside);
    if (rc == -ENOENT) {
        hold_open(file);
        return 0;
    }
    if (rc != 0)
        return rc;
    file->dropped = true;
    LIST_INSERT_HEAD(&storage->dropped, file, drop_link);
    return 0;
}

/* Sweeping */

kt_sweep *kt_sweep_begin(kt_storage *storage)
{
    kt_sweep *sweep = storage->doomed ? malloc(sizeof *sweep) : NULL;
    if (!sweep)
        return NULL;
    *sweep = (kt_sweep){.storage = storage, .files = storage->doomed};
    storage->doomed = NULL;
    return sweep;
}

void kt_sweep_run(kt_sweep *sweep)
{
    kt_fs *fs = sweep->storage->fs;
    for (kt_file *file = sweep->files; file; file = LIST_NEXT(file, drop_link))
        file->remove_error = -fs->remove(fs, file->path);
}

void kt_sweep_finish(kt_sweep *sweep)
{
    for (kt_file *file = sweep->files; file; file = free_doomed(file)) {
        if (file->remove_error == 0 || file->remove_error == ENOENT)
            continue;
        kt_error why;
        kt_fail_errno(&why, file->remove_error, "cannot remove %s", file->path);
        kt_log(&sweep->storage->logger, KT_LOG_WARNING, "%s; the next start tries again",
               why.message);
    }
    free(sweep);
}

void kt_storage_sweep(kt_storage *storage)
{
    kt_sweep *sweep = kt_sweep_begin(storage);
    if (!sweep)
        return;
    kt_sweep_run(sweep);
    kt_sweep_finish(sweep);
}
