/*
 * Preloaded into kt-broker, makes its disk slow, failing or small. Files in the folder $BAD_DISK
 * steer it while it runs; tests/support/bad_disk.py writes them.
 *
 *     hold       syncs of .log files wait while it exists
 *     fail       they fail while it exists
 *     capacity   the bytes that the files below $BAD_DISK_DATA may hold together
 *     syncs      gets a byte as each sync of a .log file begins
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static int open_control(const char *name, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("BAD_DISK"), name);
    return open(path, flags | O_CLOEXEC, 0600);
}

static bool is_set(const char *name)
{
    int fd = open_control(name, O_RDONLY);
    return fd >= 0 && close(fd) == 0;
}

static bool is_segment(int fd)
{
    char link[64], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t len = readlink(link, path, sizeof path);
    return len > 4 && memcmp(path + len - 4, ".log", 4) == 0;
}

static int sync_badly(long call, int fd)
{
    if (is_segment(fd)) {
        int count = open_control("syncs", O_WRONLY | O_APPEND | O_CREAT);
        if (write(count, "s", 1) != 1 || close(count) != 0)
            abort();
        while (is_set("hold"))
            usleep(2000);
        if (is_set("fail")) {
            errno = EIO;
            return -1;
        }
    }
    return (int)syscall(call, fd);
}

EXPORTED int fdatasync(int fildes)
{
    return sync_badly(SYS_fdatasync, fildes);
}

EXPORTED int fsync(int fd)
{
    return sync_badly(SYS_fsync, fd);
}

static _Thread_local long long used;

static int add_size(const char *path, const struct stat *status, int kind)
{
    (void)path;
    if (kind == FTW_F)
        used += status->st_size;
    return 0;
}

static long long free_bytes(void)
{
    char text[32] = "";
    int fd = open_control("capacity", O_RDONLY);
    if (fd < 0)
        return LLONG_MAX / 2;
    if (read(fd, text, sizeof text - 1) <= 0 || close(fd) != 0)
        abort();
    used = 0;
    ftw(getenv("BAD_DISK_DATA"), add_size, 4);
    long long capacity = strtoll(text, NULL, 10);
    return capacity > used ? capacity - used : 0;
}

/* Like a real disk, it takes the part that fits, and fails the next call. */
static ssize_t write_what_fits(int fd, const void *data, size_t len, long long position)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return -1;
    long long room = status.st_size + free_bytes() - position;
    if (room <= 0) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_pwrite64, fd, data, len < (size_t)room ? len : (size_t)room, position);
}

EXPORTED ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return write_what_fits(fd, buf, n, offset);
}

#ifndef __USE_FILE_OFFSET64 /* with which the above has this name */
EXPORTED ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return write_what_fits(fd, buf, n, offset);
}
#endif
