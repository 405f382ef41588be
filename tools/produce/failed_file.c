#include "tools/produce/failed_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct kt_failed_file {
    const char *path;
    FILE *stream;
    bool is_regular;
    bool raw;
    kt_bytes line_end;
    off_t size;
    off_t whole_size; /* up to the end of the last whole line */
    int errnum;
};

static kt_status open_stream(kt_failed_file *file, kt_error *err)
{
    struct stat info;
    file->stream = fopen(file->path, "ae");
    if (!file->stream || fstat(fileno(file->stream), &info) != 0)
        return kt_fail_errno(err, errno, "cannot write --failed file %s", file->path);
    file->is_regular = S_ISREG(info.st_mode);
    if (file->is_regular && info.st_size > 0)
        return kt_fail(err, KT_EEXIST,
                       "--failed file %s is not empty, and may hold lines that were never sent; "
                       "remove it or name another",
                       file->path);
    return KT_OK;
}

kt_status kt_failed_file_open(const char *path, kt_bytes delimiter, bool raw, kt_failed_file **out,
                              kt_error *err)
{
    *out = NULL;
    kt_failed_file *file = calloc(1, sizeof *file);
    if (!file)
        return kt_fail_nomem(err);
    file->path = path;
    file->raw = raw;
    file->line_end = delimiter.len ? delimiter : kt_text("\n");

    kt_status rc = open_stream(file, err);
    if (rc != KT_OK) {
        kt_failed_file_close(file, NULL);
        return rc;
    }
    *out = file;
    return KT_OK;
}

static void check(kt_failed_file *file, bool succeeded)
{
    if (!succeeded && !file->errnum)
        file->errnum = errno;
}

static void put(kt_failed_file *file, kt_bytes bytes)
{
    if (!file->errnum)
        check(file, fwrite(bytes.data, 1, bytes.len, file->stream) == bytes.len);
    file->size += (off_t)bytes.len;
}

/* At the start of a file, such a line would be taken for a byte-order mark or for UTF-16. */
static bool could_mislead_decoder(kt_bytes line)
{
    const unsigned char *bytes = line.data;
    return line.len > 0 && (bytes[0] == 0xEF || bytes[0] >= 0xFE || memchr(bytes, '\0', line.len));
}

void kt_failed_file_write(kt_failed_file *file, kt_bytes text, bool ends_line)
{
    if (file->size == 0 && !file->raw && could_mislead_decoder(text))
        put(file, kt_text("\xEF\xBB\xBF"));
    put(file, text);
    if (ends_line) {
        put(file, file->line_end);
        file->whole_size = file->size;
    }
}

bool kt_failed_file_flush(kt_failed_file *file)
{
    check(file, fflush(file->stream) == 0);
    return !file->errnum;
}

kt_status kt_failed_file_close(kt_failed_file *file, kt_error *err)
{
    if (!file)
        return KT_OK;
    if (file->stream) {
        if (kt_failed_file_flush(file) && file->is_regular && file->size > 0) {
            check(file, ftruncate(fileno(file->stream), file->whole_size) == 0);
            check(file, fsync(fileno(file->stream)) == 0);
        }
        check(file, fclose(file->stream) == 0);
    }
    kt_status rc = KT_OK;
    if (file->errnum)
        rc = kt_fail_errno(err, file->errnum, "--failed file %s is incomplete", file->path);
    free(file);
    return rc;
}
