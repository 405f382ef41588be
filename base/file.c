#include "base/file.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    READ_SIZE = 16384
};

static kt_status read_to_end(int fd, const char *path, size_t limit, kt_buffer *out, kt_error *err)
{
    for (size_t total = 0; total <= limit;) {
        char *room = kt_buffer_reserve(out, READ_SIZE);
        if (!room)
            return kt_fail_nomem(err);
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, READ_SIZE));
        if (got < 0)
            return kt_fail_errno(err, errno, "cannot read %s", KT_SHOW(path));
        if (got == 0)
            return KT_OK;
        out->len += (size_t)got;
        total += (size_t)got;
    }
    return kt_fail(err, KT_ETOOLARGE, "%s is larger than the limit of %zu bytes", KT_SHOW(path),
                   limit);
}

kt_status kt_file_read(const char *path, size_t limit, kt_buffer *out, kt_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return kt_fail_errno(err, errno, "cannot read %s", KT_SHOW(path));
    kt_status rc = read_to_end(fd, path, limit, out, err);
    close(fd);
    return rc;
}
