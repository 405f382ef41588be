#include "agent/sources/spool/progress.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <unistd.h>

#define MAGIC "KTSP"

enum {
    VERSION = 1,
    RECORD_BYTES = 32,
    CHECKED_BYTES = RECORD_BYTES - 4,
};

typedef struct slot slot;

typedef struct receipt {
    STAILQ_ENTRY(receipt) link;
    slot *slot;
    kt_spool_mark end;
    bool safe;
} receipt;

struct slot {
    kt_spool_file file;
    kt_spool_progress *progress;
    /* Under the lock. */
    uint64_t inode;
    uint32_t name_crc;
    kt_spool_mark mark;
    STAILQ_HEAD(, receipt) receipts; /* an abandoned one stays, and holds the mark back */
};

struct kt_spool_progress {
    pthread_mutex_t lock;
    int fd;
    bool write_failed;
    const kt_logger *logger;
    kt_bell *settled;
    char path[PATH_MAX];
    slot slots[KT_SPOOL_SLOTS];
};

static uint32_t crc_of_name(const char *name)
{
    return kt_crc32c(0, name, strlen(name));
}

/* One small write in place, with no sync: a stale or torn record only repeats lines. */
static void save(slot *saved)
{
    kt_spool_progress *progress = saved->progress;
    uint8_t record[RECORD_BYTES] = {0};
    if (saved->mark.offset > 0) {
        kt_store_be64(record, saved->inode);
        kt_store_be64(record + 8, (uint64_t)saved->mark.offset);
        kt_store_be32(record + 16, saved->mark.crc);
        kt_store_be32(record + 20, saved->name_crc);
        kt_store_be32(record + CHECKED_BYTES, kt_crc32c(0, record, CHECKED_BYTES));
    }
    int64_t position = (saved - progress->slots + 1) * RECORD_BYTES;
    int rc = kt_fs_write_all(kt_fs_system(), progress->fd, record, sizeof record, position);
    if (rc < 0 && !progress->write_failed) {
        kt_error err;
        kt_fail_errno(&err, -rc, "cannot write %s", progress->path);
        kt_log(progress->logger, KT_LOG_WARNING, "%s; a restart will repeat lines", err.message);
    }
    progress->write_failed = rc < 0;
}

static void restore(slot *restored, const uint8_t *record)
{
    int64_t offset = (int64_t)kt_load_be64(record + 8);
    if (offset <= 0 || kt_load_be32(record + CHECKED_BYTES) != kt_crc32c(0, record, CHECKED_BYTES))
        return;
    restored->file.stage = KT_SPOOL_SAVED;
    restored->inode = kt_load_be64(record);
    restored->mark = (kt_spool_mark){offset, kt_load_be32(record + 16)};
    restored->name_crc = kt_load_be32(record + 20);
}

static kt_status load(kt_spool_progress *progress, kt_error *err)
{
    uint8_t page[(KT_SPOOL_SLOTS + 1) * RECORD_BYTES] = {0};
    ssize_t got = pread(progress->fd, page, sizeof page, 0);
    if (got < 0)
        return kt_fail_errno(err, errno, "cannot read %s", progress->path);
    if (memcmp(page, MAGIC, 4) == 0) {
        if (kt_load_be32(page + 4) > VERSION)
            return kt_fail(err, KT_EINVAL, "%s is from a newer kt-agent; use that one",
                           progress->path);
        for (size_t i = 0; i < KT_SPOOL_SLOTS; i++)
            restore(&progress->slots[i], page + (i + 1) * RECORD_BYTES);
        return KT_OK;
    }
    if (got > 0)
        kt_log(progress->logger, KT_LOG_WARNING,
               "%s is damaged; unfinished files are sent from their start", progress->path);
    uint8_t fresh[sizeof page] = MAGIC;
    kt_store_be32(fresh + 4, VERSION);
    int rc = kt_fs_write_all(kt_fs_system(), progress->fd, fresh, sizeof fresh, 0);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot write %s", progress->path) : KT_OK;
}

static kt_status open_file(kt_spool_progress *progress, const char *folder, kt_error *err)
{
    if (snprintf(progress->path, PATH_MAX, "%s/.kt-progress", folder) >= PATH_MAX)
        return kt_fail_errno(err, ENAMETOOLONG, "trackerDir");
    progress->fd = open(progress->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (progress->fd < 0)
        return kt_fail_errno(err, errno, "cannot open %s", progress->path);
    if (flock(progress->fd, LOCK_EX | LOCK_NB) == 0)
        return load(progress, err);
    if (errno != EWOULDBLOCK)
        return kt_fail_errno(err, errno, "cannot lock %s", progress->path);
    return kt_fail(err, KT_EEXIST, "another source uses %s; stop it, or set another trackerDir",
                   folder);
}

kt_status kt_spool_progress_open(const char *folder, const kt_logger *logger, kt_bell *settled,
                                 kt_spool_progress **out, kt_error *err)
{
    *out = NULL;
    kt_spool_progress *progress = calloc(1, sizeof *progress);
    if (!progress)
        return kt_fail_nomem(err);
    pthread_mutex_init(&progress->lock, NULL);
    progress->fd = -1;
    progress->logger = logger;
    progress->settled = settled;
    for (size_t i = 0; i < KT_SPOOL_SLOTS; i++) {
        progress->slots[i].progress = progress;
        STAILQ_INIT(&progress->slots[i].receipts);
    }
    kt_status rc = open_file(progress, folder, err);
    if (rc == KT_OK)
        *out = progress;
    else
        kt_spool_progress_close(progress);
    return rc;
}

void kt_spool_progress_close(kt_spool_progress *progress)
{
    if (!progress)
        return;
    for (size_t i = 0; i < KT_SPOOL_SLOTS; i++) {
        for (receipt *each = STAILQ_FIRST(&progress->slots[i].receipts), *next; each; each = next) {
            next = STAILQ_NEXT(each, link);
            free(each);
        }
        free(progress->slots[i].file.name);
    }
    if (progress->fd >= 0)
        (void)close(progress->fd);
    pthread_mutex_destroy(&progress->lock);
    free(progress);
}

kt_spool_file *kt_spool_progress_slot(kt_spool_progress *progress, size_t index)
{
    return &progress->slots[index].file;
}

kt_spool_file *kt_spool_progress_find(kt_spool_progress *progress, const char *name, ino_t inode)
{
    for (slot *each = progress->slots; each < progress->slots + KT_SPOOL_SLOTS; each++)
        if (each->file.stage != KT_SPOOL_FREE && each->inode == inode &&
            each->name_crc == crc_of_name(name))
            return &each->file;
    return NULL;
}

kt_spool_file *kt_spool_progress_claim(kt_spool_progress *progress, const char *name, ino_t inode)
{
    slot *claimed = (slot *)kt_spool_progress_find(progress, name, inode);
    for (size_t i = 0; !claimed && i < KT_SPOOL_SLOTS; i++)
        if (progress->slots[i].file.stage == KT_SPOOL_FREE)
            claimed = &progress->slots[i];
    if (!claimed)
        return NULL;
    if (!claimed->file.name)
        claimed->file.name = strdup(name);
    pthread_mutex_lock(&progress->lock);
    claimed->inode = inode;
    claimed->name_crc = crc_of_name(name);
    pthread_mutex_unlock(&progress->lock);
    return claimed->file.name ? &claimed->file : NULL;
}

kt_spool_mark kt_spool_progress_mark(kt_spool_file *file)
{
    slot *its = (slot *)file;
    pthread_mutex_lock(&its->progress->lock);
    kt_spool_mark mark = its->mark;
    pthread_mutex_unlock(&its->progress->lock);
    return mark;
}

static void on_settled(void *context, bool safe)
{
    receipt *settled = context;
    slot *its = settled->slot;
    pthread_mutex_lock(&its->progress->lock);
    settled->safe = safe;
    bool moved = false;
    for (receipt *first; (first = STAILQ_FIRST(&its->receipts)) && first->safe; moved = true) {
        its->mark = first->end;
        STAILQ_REMOVE_HEAD(&its->receipts, link);
        free(first);
    }
    if (moved)
        save(its);
    if (STAILQ_EMPTY(&its->receipts))
        kt_bell_ring(its->progress->settled);
    pthread_mutex_unlock(&its->progress->lock);
}

bool kt_spool_progress_track(kt_spool_file *file, kt_chunk *chunk, kt_spool_mark end)
{
    slot *its = (slot *)file;
    receipt *awaited = malloc(sizeof *awaited);
    if (!awaited)
        return false;
    *awaited = (receipt){.slot = its, .end = end};
    pthread_mutex_lock(&its->progress->lock);
    STAILQ_INSERT_TAIL(&its->receipts, awaited, link);
    pthread_mutex_unlock(&its->progress->lock);
    kt_chunk_on_settled(chunk, on_settled, awaited);
    return true;
}

bool kt_spool_progress_delivered(kt_spool_file *file)
{
    slot *its = (slot *)file;
    pthread_mutex_lock(&its->progress->lock);
    bool delivered = STAILQ_EMPTY(&its->receipts);
    pthread_mutex_unlock(&its->progress->lock);
    return delivered;
}

void kt_spool_progress_forget(kt_spool_file *file)
{
    slot *its = (slot *)file;
    free(file->name);
    *file = (kt_spool_file){0};
    pthread_mutex_lock(&its->progress->lock);
    its->mark = (kt_spool_mark){0};
    save(its);
    pthread_mutex_unlock(&its->progress->lock);
}
