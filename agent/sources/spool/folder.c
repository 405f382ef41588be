#include "agent/sources/spool/folder.h"

#include "base/error.h"
#include "base/text.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX];
} path_text;

/* Empty, which names no file, when too long. */
static path_text join(const char *folder, const char *name, const char *suffix)
{
    path_text path;
    if (snprintf(path.text, sizeof path.text, "%s/%s%s", folder, name, suffix) >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

static bool is_hidden(const kt_spool_folder *folder, const FTSENT *entry)
{
    return entry->fts_name[0] == '.' ||
           kt_regex_matches(folder->ignore, entry->fts_name, true, folder->logger);
}

static bool is_waiting(const kt_spool_folder *folder, const FTSENT *entry, const char *name)
{
    if (kt_ends_with(name, folder->suffix) || is_hidden(folder, entry) ||
        !kt_regex_matches(folder->include, entry->fts_name, false, folder->logger))
        return false;
    return folder->ending != KT_SPOOL_TRACK ||
           access(join(folder->tracker, name, folder->suffix).text, F_OK) != 0;
}

static int64_t rank_of(kt_spool_order order, const struct stat *info)
{
    int64_t modified_ms = info->st_mtim.tv_sec * 1000 + info->st_mtim.tv_nsec / 1000000;
    if (order == KT_SPOOL_RANDOM)
        return random();
    return order == KT_SPOOL_OLDEST ? modified_ms : -modified_ms;
}

static kt_status add_file(const kt_spool_folder *folder, const FTSENT *entry,
                          kt_spool_listing *listing, kt_error *err)
{
    const char *name = entry->fts_path + strlen(folder->path);
    name += *name == '/';
    struct stat info;
    if (!is_waiting(folder, entry, name))
        return KT_OK;
    /* A folder may show its names and yet not be entered; such a file has not gone. */
    if (stat(entry->fts_path, &info) != 0)
        return errno == EACCES
                   ? kt_fail_errno(err, errno, "cannot reach %s", KT_SHOW(entry->fts_path))
                   : KT_OK;
    if (!S_ISREG(info.st_mode))
        return KT_OK;
    if (!kt_array_reserve(&listing->entries, &listing->capacity, listing->count + 1,
                          sizeof *listing->entries))
        return kt_fail_nomem(err);
    char *copy = strdup(name);
    if (!copy)
        return kt_fail_nomem(err);
    listing->entries[listing->count++] =
        (kt_spool_entry){copy, rank_of(folder->order, &info), info};
    return KT_OK;
}

static bool enters(const kt_spool_folder *folder, const FTSENT *entry)
{
    return entry->fts_level == 0 || (folder->recursive && !is_hidden(folder, entry) &&
                                     strcmp(entry->fts_path, folder->tracker) != 0);
}

static int by_rank(const void *left, const void *right)
{
    const kt_spool_entry *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : strcmp(a->name, b->name);
}

kt_status kt_spool_list(const kt_spool_folder *folder, kt_spool_listing *listing, kt_error *err)
{
    FTS *walk = fts_open((char *[]){folder->path, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return kt_fail_errno(err, errno, "cannot list %s", folder->path);
    kt_status rc = KT_OK;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        kt_status step = KT_OK;
        if (kind == FTS_DNR || kind == FTS_ERR || (kind == FTS_NS && entry->fts_level == 0))
            step = kt_fail_errno(err, entry->fts_errno, "cannot list %s", KT_SHOW(entry->fts_path));
        else if (kind == FTS_D && !enters(folder, entry))
            (void)fts_set(walk, entry, FTS_SKIP);
        else if (kind != FTS_D && kind != FTS_DP)
            step = add_file(folder, entry, listing, err);
        if (step != KT_OK)
            rc = step;
    }
    (void)fts_close(walk);
    if (listing->count > 0)
        qsort(listing->entries, listing->count, sizeof *listing->entries, by_rank);
    return rc;
}

void kt_spool_listing_clear(kt_spool_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i].name);
    free(listing->entries);
    *listing = (kt_spool_listing){0};
}

bool kt_spool_being_written(int fd)
{
    /* A writer that comes during the lease raises a signal, and SIGURG is ignored by default. */
    if (fcntl(fd, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
        (void)fcntl(fd, F_SETLEASE, F_UNLCK);
        return false;
    }
    /* Network file systems give the same answer whenever they hold no delegation. */
    struct statfs system;
    return errno == EAGAIN && fstatfs(fd, &system) == 0 && system.f_type != NFS_SUPER_MAGIC &&
           system.f_type != CIFS_SUPER_MAGIC && system.f_type != SMB2_SUPER_MAGIC;
}

static kt_status track(const kt_spool_folder *folder, const char *name, kt_error *err)
{
    path_text marker = join(folder->tracker, name, folder->suffix);
    path_text parent = marker;
    char *slash = strrchr(parent.text, '/');
    if (slash)
        *slash = '\0';
    kt_status rc = kt_fs_make_dirs(kt_fs_system(), parent.text, err);
    if (rc != KT_OK)
        return rc;
    int fd = open(marker.text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0)
        return kt_fail_errno(err, errno, "cannot create %s", KT_SHOW(marker.text));
    (void)close(fd);
    return KT_OK;
}

kt_status kt_spool_complete(const kt_spool_folder *folder, const char *name, kt_error *err)
{
    path_text path = join(folder->path, name, "");
    if (folder->ending == KT_SPOOL_TRACK)
        return track(folder, name, err);
    if (folder->ending == KT_SPOOL_DELETE)
        return unlink(path.text) == 0 ? KT_OK : kt_fail_errno(err, errno, "cannot delete it");

    path_text completed = join(folder->path, name, folder->suffix);
    if (access(completed.text, F_OK) == 0)
        return kt_fail(err, KT_EEXIST, "%s exists; move that away, and give each file a new name",
                       KT_SHOW(completed.text));
    return rename(path.text, completed.text) == 0 ? KT_OK
                                                  : kt_fail_errno(err, errno, "cannot rename it");
}
