#include "agent/sources/taildir/mark.h"

#include "protocol/crc32c.h"
#include "storage/fs.h"

#include <errno.h>

static bool checksum(int fd, int64_t start, size_t len, uint32_t *out)
{
    char bytes[KT_MARK_WINDOW];
    int rc = kt_fs_read_all(kt_fs_system(), fd, bytes, len, start);
    if (rc < 0) {
        errno = -rc;
        return false;
    }
    *out = kt_crc32c(0, bytes, len);
    return true;
}

bool kt_mark_take(int fd, int64_t pos, kt_mark *out)
{
    size_t window = kt_mark_window(pos);
    *out = (kt_mark){.pos = pos};
    return pos == 0 || (checksum(fd, 0, window, &out->head) &&
                        checksum(fd, pos - (int64_t)window, window, &out->tail));
}

kt_mark_fit kt_mark_check(int fd, kt_mark mark)
{
    kt_mark found;
    if (!kt_mark_take(fd, mark.pos, &found))
        return errno == ENODATA ? KT_MARK_DIFFERS : KT_MARK_UNREADABLE;
    return found.head == mark.head && found.tail == mark.tail ? KT_MARK_FITS : KT_MARK_DIFFERS;
}

kt_mark kt_mark_advance(kt_mark from, const char *at, size_t len)
{
    kt_mark to = {.pos = from.pos + (int64_t)len, .head = from.head};
    size_t window = kt_mark_window(to.pos);
    if (from.pos < KT_MARK_WINDOW)
        to.head = kt_crc32c(0, at - from.pos, window);
    to.tail = kt_crc32c(0, at + len - window, window);
    return to;
}
