/*
 * Every version has the same frame, so that a newer file is told apart from a damaged one:
 *
 *     magic[4]  version:u32  length:u32  crc:u32  contents[length]
 *
 * Numbers are big-endian. The CRC-32C covers the first twelve bytes and the contents.
 */
#include "storage/state_file.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    VERSION_AT = 4,
    LENGTH_AT = 8,
    CRC_AT = 12,
    HEADER_BYTES = 16,
    MAX_CONTENT_BYTES = 1 << 30,
};

static uint32_t checksum(const uint8_t *header, const void *data, size_t len)
{
    uint32_t crc = kt_crc32c(0, header, CRC_AT);
    return len ? kt_crc32c(crc, data, len) : crc;
}

static int write_framed(kt_fs *fs, int fd, const kt_state_format *format, const void *data,
                        size_t len)
{
    uint8_t header[HEADER_BYTES];
    memcpy(header, format->magic, VERSION_AT);
    kt_store_be32(header + VERSION_AT, format->version);
    kt_store_be32(header + LENGTH_AT, (uint32_t)len);
    kt_store_be32(header + CRC_AT, checksum(header, data, len));
    int rc = kt_fs_write_all(fs, fd, header, sizeof header, 0);
    return rc != 0 ? rc : kt_fs_write_all(fs, fd, data, len, HEADER_BYTES);
}

static int replace(kt_fs *fs, const char *path, const kt_state_format *format, const void *data,
                   size_t len, bool durable)
{
    char draft[PATH_MAX];
    if (len > MAX_CONTENT_BYTES)
        return -EFBIG;
    if (snprintf(draft, sizeof draft, "%s.tmp", path) >= PATH_MAX)
        return -ENAMETOOLONG;
    int fd = fs->open(fs, draft, O_RDWR | O_CREAT | O_TRUNC);
    if (fd < 0)
        return fd;
    int rc = write_framed(fs, fd, format, data, len);
    if (rc == 0 && durable)
        rc = fs->sync(fs, fd);
    fs->close(fs, fd);
    if (rc == 0)
        rc = fs->rename(fs, draft, path);
    if (rc != 0) {
        (void)fs->remove(fs, draft);
        return rc;
    }
    return durable ? kt_fs_sync_parent(fs, path) : 0;
}

static kt_status written(int rc, const char *path, const kt_state_format *format, kt_error *err)
{
    return rc == 0 ? KT_OK : kt_fail_errno(err, -rc, "cannot write the %s %s", format->name, path);
}

kt_status kt_state_write(kt_fs *fs, const char *path, const kt_state_format *format,
                         const void *data, size_t len, kt_error *err)
{
    return written(replace(fs, path, format, data, len, true), path, format, err);
}

kt_status kt_state_write_hint(kt_fs *fs, const char *path, const kt_state_format *format,
                              const void *data, size_t len, kt_error *err)
{
    return written(replace(fs, path, format, data, len, false), path, format, err);
}

/* Gives 0, a negative errno, or -EBADMSG with `*damage` set. */
static int read_framed(kt_fs *fs, int fd, int64_t size, const kt_state_format *format,
                       kt_buffer *data, uint32_t *version, const char **damage)
{
    uint8_t header[HEADER_BYTES];
    *damage = "it is too short";
    if (size < HEADER_BYTES)
        return -EBADMSG;
    int rc = kt_fs_read_all(fs, fd, header, sizeof header, 0);
    if (rc != 0)
        return rc;
    *damage = "it does not start as one";
    *version = kt_load_be32(header + VERSION_AT);
    if (memcmp(header, format->magic, VERSION_AT) != 0 || *version == 0)
        return -EBADMSG;
    *damage = "its size is not the one it states";
    uint32_t len = kt_load_be32(header + LENGTH_AT);
    if (len > MAX_CONTENT_BYTES || len != size - HEADER_BYTES)
        return -EBADMSG;
    char *contents = kt_buffer_reserve(data, (size_t)len + 1);
    if (!contents)
        return -ENOMEM;
    if ((rc = kt_fs_read_all(fs, fd, contents, len, HEADER_BYTES)) != 0)
        return rc;
    *damage = "its checksum is wrong";
    if (checksum(header, contents, len) != kt_load_be32(header + CRC_AT))
        return -EBADMSG;
    data->len = len;
    return 0;
}

kt_status kt_state_read(kt_fs *fs, const char *path, const kt_state_format *format, kt_buffer *data,
                        uint32_t *version, kt_error *err)
{
    kt_buffer_clear(data);
    *version = 0;
    int64_t size = 0;
    int rc = fs->stat(fs, path, &size, NULL);
    if (rc == -ENOENT)
        return KT_OK;
    int fd = rc == 0 ? fs->open(fs, path, O_RDONLY) : rc;
    if (fd < 0)
        return kt_fail_errno(err, -fd, "cannot open the %s %s", format->name, path);
    const char *damage = NULL;
    uint32_t found = 0;
    rc = read_framed(fs, fd, size, format, data, &found, &damage);
    fs->close(fs, fd);
    if (rc == -EBADMSG)
        return kt_fail(err, KT_ECORRUPT, "the %s %s is damaged: %s", format->name, path, damage);
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot read the %s %s", format->name, path);
    if (found > format->version) {
        kt_buffer_clear(data);
        return kt_fail(err, KT_EINVAL,
                       "the %s %s has version %" PRIu32 ", and this release reads up to %" PRIu32
                       "; use the newer release that wrote it",
                       format->name, path, found, format->version);
    }
    *version = found;
    return KT_OK;
}
