/* A name is safe once its folder is synced, as data is once its file is. */
#include "agent/sinks/hdfs/local.h"

#include "base/error.h"
#include "base/file.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int fd;
    int64_t size;
    bool name_synced;
    char path[];
} local_file;

static _Atomic size_t open_files;

bool kt_hdfs_local_crowded(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && open_files >= limit.rlim_cur / 2;
}

static kt_status local_append(kt_hdfs_store *store, kt_hdfs_file *handle, kt_span bytes,
                              kt_error *err)
{
    (void)store;
    local_file *file = (local_file *)handle;
    int rc = kt_fs_write_all(kt_fs_system(), file->fd, bytes.at, bytes.len, file->size);
    file->size += (int64_t)bytes.len;
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot write %s", file->path) : KT_OK;
}

static void local_close(kt_hdfs_store *store, kt_hdfs_file *handle)
{
    (void)store;
    local_file *file = (local_file *)handle;
    (void)close(file->fd);
    open_files--;
    free(file);
}

/* `fd` is negative if the name is taken. */
static kt_status open_new(const char *path, int *fd, kt_error *err)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    if ((*fd = open(path, flags, 0666)) < 0 && errno == ENOENT) {
        kt_status rc = kt_fs_make_parent(kt_fs_system(), path, err);
        if (rc != KT_OK)
            return rc;
        *fd = open(path, flags, 0666);
    }
    return *fd < 0 && errno != EEXIST ? kt_fail_errno(err, errno, "cannot create %s", path) : KT_OK;
}

static kt_status local_create(kt_hdfs_store *store, const char *path, kt_span bytes,
                              kt_hdfs_file **out, kt_error *err)
{
    *out = NULL;
    size_t path_size = strlen(path) + 1;
    local_file *file = calloc(1, sizeof *file + path_size);
    if (!file)
        return kt_fail_nomem(err);
    memcpy(file->path, path, path_size);
    kt_status rc = open_new(path, &file->fd, err);
    if (file->fd < 0) {
        free(file);
        return rc;
    }
    open_files++;
    if ((rc = local_append(store, (kt_hdfs_file *)file, bytes, err)) != KT_OK) {
        (void)unlink(path);
        local_close(store, (kt_hdfs_file *)file);
        return rc;
    }
    *out = (kt_hdfs_file *)file;
    return KT_OK;
}

static kt_status sync_name(const char *path, kt_error *err)
{
    int rc = kt_fs_sync_parent(kt_fs_system(), path);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot sync the folder of %s", path) : KT_OK;
}

static kt_status local_sync(kt_hdfs_store *store, kt_hdfs_file *handle, kt_error *err)
{
    (void)store;
    local_file *file = (local_file *)handle;
    struct stat status;
    if (fdatasync(file->fd) < 0 || fstat(file->fd, &status) < 0)
        return kt_fail_errno(err, errno, "cannot sync %s", file->path);
    if (status.st_nlink == 0)
        return kt_fail(err, KT_EIO, "%s was deleted while in use", file->path);
    kt_status rc = file->name_synced ? KT_OK : sync_name(file->path, err);
    file->name_synced = true;
    return rc;
}

static kt_status gone(const char *path, kt_error *err)
{
    return kt_fail(err, KT_ENOTFOUND, "%s is gone", path);
}

static kt_status local_cut(kt_hdfs_store *store, const char *path, int64_t size, kt_error *err)
{
    (void)store;
    if (size == 0 && unlink(path) < 0 && errno != ENOENT)
        return kt_fail_errno(err, errno, "cannot remove %s", path);
    if (size == 0)
        return KT_OK;
    int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? gone(path, err)
                               : kt_fail_errno(err, errno, "cannot open %s", path);
    struct stat status;
    kt_status rc = KT_OK;
    if (fstat(fd, &status) < 0 ||
        (status.st_size > size && (ftruncate(fd, size) < 0 || fdatasync(fd) < 0)))
        rc = kt_fail_errno(err, errno, "cannot cut %s back to its committed events", path);
    (void)close(fd);
    return rc;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return lstat(a, &first) == 0 && lstat(b, &second) == 0 && kt_is_same_inode(&first, &second);
}

/* Returns an errno. NFS lacks RENAME_NOREPLACE, and most FUSE file systems lack links as well. */
static int move(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    int failure = errno;
    if (failure == EINVAL || failure == ENOSYS)
        failure = link(from, to) == 0 ? EEXIST : errno;
    if (failure == EEXIST && same_file(from, to))
        return unlink(from) == 0 ? 0 : errno;
    if (failure != EPERM && failure != ENOTSUP && failure != ENOSYS)
        return failure;
    if (access(to, F_OK) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno;
}

static kt_status local_rename(kt_hdfs_store *store, const char *from, const char *to, kt_error *err)
{
    (void)store;
    int failure = move(from, to);
    if (failure == ENOENT && access(from, F_OK) < 0)
        return access(to, F_OK) == 0 ? sync_name(to, err) : gone(from, err);
    if (failure == ENOENT) {
        kt_status rc = kt_fs_make_parent(kt_fs_system(), to, err);
        if (rc != KT_OK)
            return rc;
        failure = move(from, to);
    }
    if (failure == EEXIST)
        return kt_fail(err, KT_EEXIST, "%s exists", to);
    return failure ? kt_fail_errno(err, failure, "cannot rename %s", from) : sync_name(to, err);
}

static void local_free(kt_hdfs_store *store)
{
    (void)store;
}

kt_hdfs_store *kt_hdfs_local_store(void)
{
    static const kt_hdfs_store_ops ops = {
        .create = local_create,
        .append = local_append,
        .sync = local_sync,
        .close = local_close,
        .cut = local_cut,
        .rename = local_rename,
        .free = local_free,
    };
    static kt_hdfs_store store = {&ops};
    return &store;
}
