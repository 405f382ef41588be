/* Opening a followed file: its name may by now be another's, and its inode hold other contents. */
#include "agent/sources/taildir/tail.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_same(const char *path, const kt_file_facts *known)
{
    /* Not blocking, in case a pipe has taken the name. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    kt_file_facts found;
    if (fd < 0 || (kt_file_facts_of(fd, &found) && kt_is_same_file(known, &found)))
        return fd;
    close(fd);
    errno = ENOENT;
    return -1;
}

int kt_tail_open_listed(const kt_tail *tail, const kt_listed *item)
{
    return open_same(kt_listed_path(&tail->listing, item), &item->facts);
}

bool kt_tail_is_at(const kt_tail_file *file, const char *path)
{
    int fd = open_same(path, &file->facts);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

void kt_tail_report(kt_tail *tail, kt_tail_file *file, int errnum)
{
    kt_count(tail->context->counters, KT_EVENT_READ_FAIL, 1);
    if (file->failing)
        return;
    file->failing = true;
    kt_error err;
    kt_fail_errno(&err, errnum, "read %s", KT_SHOW(file->path));
    kt_log(&tail->context->logger, KT_LOG_WARNING, "%s; still trying", err.message);
}

bool kt_tail_open(kt_tail *tail, kt_tail_file *file)
{
    if (file->fd >= 0)
        return true;
    if (!file->path || file->misses > 0)
        return false;
    file->fd = open_same(file->path, &file->facts);
    if (file->fd >= 0)
        tail->open_count++;
    else if (errno != ENOENT)
        kt_tail_report(tail, file, errno);
    return file->fd >= 0;
}

void kt_tail_close(kt_tail *tail, kt_tail_file *file)
{
    if (file->fd < 0)
        return;
    close(file->fd);
    file->fd = -1;
    tail->open_count--;
}

/* The kernel refuses a read lease while anyone has the file open for writing. */
bool kt_tail_is_deleted_under_a_writer(const kt_tail_file *file)
{
    struct stat st;
    if (file->fd < 0 || fstat(file->fd, &st) != 0 || st.st_nlink > 0)
        return false;
    /* Breaking a lease would otherwise send SIGIO, which ends the process. */
    if (fcntl(file->fd, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(file->fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(file->fd, F_SETLEASE, F_UNLCK);
    return false;
}

void kt_tail_release(kt_tail *tail, kt_tail_file *file)
{
    if (tail->open_count > tail->open_limit)
        kt_tail_close(tail, file);
}

void kt_tail_set_replaced(kt_tail *tail, kt_tail_file *file)
{
    /* Only a listing made from now on is sure to hold the whole copy. */
    file->replaced = true;
    kt_tail_scan_by(tail, 0);
}

bool kt_tail_verify(kt_tail *tail, kt_tail_file *file)
{
    if (file->replaced || !kt_tail_open(tail, file))
        return false;
    kt_mark_fit fit = kt_mark_check(file->fd, kt_tail_fingerprint(file));
    if (fit == KT_MARK_UNREADABLE)
        kt_tail_report(tail, file, errno);
    else if (fit == KT_MARK_DIFFERS)
        kt_tail_set_replaced(tail, file);
    return fit == KT_MARK_FITS;
}
