/* A POSIX record lock: Kafka takes the same on the same file, and the kernel names its holder. */
#include "storage/lock.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static int open_lock_file(const char *dir, int flags)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/.lock", dir) >= PATH_MAX)
        return -ENAMETOOLONG;
    int fd = open(path, flags | O_CLOEXEC, 0666);
    return fd < 0 ? -errno : fd;
}

static pid_t holder_of(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid > 0 ? lock.l_pid : -1;
}

kt_status kt_folder_lock(const char *dir, int *fd, kt_error *err)
{
    *fd = -1;
    int opened = open_lock_file(dir, O_RDWR | O_CREAT);
    if (opened < 0)
        return kt_fail_errno(err, -opened, "cannot open %s/.lock", dir);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(opened, F_SETLK, &lock) == 0) {
        *fd = opened;
        return KT_OK;
    }
    int cause = errno;
    pid_t holder = holder_of(opened);
    (void)close(opened);
    if (cause != EAGAIN && cause != EACCES)
        return kt_fail_errno(err, cause, "cannot lock %s/.lock", dir);
    if (holder > 0)
        return kt_fail(err, KT_EEXIST, "%s is in use by process %d; stop it, or use another folder",
                       dir, holder);
    return kt_fail(err, KT_EEXIST,
                   "%s is in use by another process; stop it, or use another folder", dir);
}

pid_t kt_folder_lock_holder(const char *dir)
{
    int fd = open_lock_file(dir, O_RDONLY);
    if (fd < 0)
        return 0;
    pid_t holder = holder_of(fd);
    (void)close(fd);
    return holder;
}
