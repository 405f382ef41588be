/* The operating system's file calls, behind kt_fs. */
#include "storage/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int or_errno(long result)
{
    return result < 0 ? -errno : (int)result;
}

static int system_open(kt_fs *fs, const char *path, int flags)
{
    (void)fs;
    return or_errno(TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666)));
}

static void system_close(kt_fs *fs, int fd)
{
    (void)fs;
    (void)close(fd);
}

static ssize_t system_read(kt_fs *fs, int fd, void *data, size_t len, int64_t position)
{
    (void)fs;
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, data, len, position));
    return got < 0 ? -errno : got;
}

static ssize_t system_write(kt_fs *fs, int fd, const void *data, size_t len, int64_t position)
{
    (void)fs;
    ssize_t put = TEMP_FAILURE_RETRY(pwrite(fd, data, len, position));
    return put < 0 ? -errno : put;
}

static int system_truncate(kt_fs *fs, int fd, int64_t size)
{
    (void)fs;
    return or_errno(TEMP_FAILURE_RETRY(ftruncate(fd, size)));
}

static int system_sync(kt_fs *fs, int fd)
{
    (void)fs;
    return or_errno(TEMP_FAILURE_RETRY(fdatasync(fd)));
}

static int system_stat(kt_fs *fs, const char *path, int64_t *size, int64_t *modified_ms)
{
    (void)fs;
    struct stat info;
    if (stat(path, &info) != 0)
        return -errno;
    if (size)
        *size = info.st_size;
    if (modified_ms)
        *modified_ms = info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1000000;
    return 0;
}

static int system_rename(kt_fs *fs, const char *from, const char *to)
{
    (void)fs;
    return or_errno(rename(from, to));
}

static int system_remove(kt_fs *fs, const char *path)
{
    (void)fs;
    return or_errno(remove(path));
}

static int system_make_dir(kt_fs *fs, const char *path)
{
    (void)fs;
    return or_errno(mkdir(path, 0777));
}

static int system_sync_dir(kt_fs *fs, const char *path)
{
    int fd = system_open(fs, path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    int rc = or_errno(TEMP_FAILURE_RETRY(fsync(fd)));
    (void)close(fd);
    /* Some shared folders of virtual machines have no such call. */
    return rc == -EINVAL ? 0 : rc;
}

static int visit_entries(DIR *dir, kt_fs_entry_fn *visit, void *context)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(dir); /* NOLINT(concurrency-mt-unsafe): own stream */
        if (!entry)
            return -errno;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (!visit(context, entry->d_name))
            return -ECANCELED;
    }
}

static int system_list(kt_fs *fs, const char *path, kt_fs_entry_fn *visit, void *context)
{
    (void)fs;
    DIR *dir = opendir(path);
    if (!dir)
        return -errno;
    int rc = visit_entries(dir, visit, context);
    (void)closedir(dir);
    return rc;
}

kt_fs *kt_fs_system(void)
{
    static kt_fs fs = {
        .open = system_open,
        .close = system_close,
        .read = system_read,
        .write = system_write,
        .truncate = system_truncate,
        .sync = system_sync,
        .stat = system_stat,
        .rename = system_rename,
        .remove = system_remove,
        .make_dir = system_make_dir,
        .sync_dir = system_sync_dir,
        .list = system_list,
    };
    return &fs;
}
