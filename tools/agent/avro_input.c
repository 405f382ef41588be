#include "tools/agent/avro_input.h"

#include "agent/avro/link.h"
#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPLETED ".COMPLETED"

enum {
    READ_BYTES = 1 << 20
};

typedef struct {
    kt_buffer text;  /* what has not been sent */
    size_t searched; /* so much of it has no end of line */
    kt_event *events;
    size_t capacity;
} pending;

/* Sends the whole lines, and at the end of the input also the last one. */
static kt_status send_lines(kt_avro_input *input, pending *lines, bool ended, kt_error *err)
{
    char *start = lines->text.data, *end = start + lines->text.len;
    size_t count = 0;
    for (char *from = start + lines->searched; start < end; from = start) {
        char *newline = memchr(from, '\n', (size_t)(end - from));
        if (!newline && !ended)
            break;
        size_t len = (size_t)((newline ? newline : end) - start);
        if (!kt_array_reserve((void *)&lines->events, &lines->capacity, count + 1,
                              sizeof(kt_event)))
            return kt_fail_nomem(err);
        lines->events[count] = input->model;
        lines->events[count++].body = (kt_span){start, len - (len && start[len - 1] == '\r')};
        start = newline ? newline + 1 : end;
    }
    kt_status rc = kt_avro_hosts_send(input->hosts, lines->events, count, &input->sent, err);
    lines->searched = lines->text.len = (size_t)(end - start);
    if (count)
        memmove(lines->text.data, start, lines->text.len);
    return rc;
}

static kt_status send_stream(kt_avro_input *input, int fd, const char *name, kt_error *err)
{
    pending lines = {0};
    kt_status rc = KT_OK;
    for (ssize_t got = 1; got > 0 && rc == KT_OK;) {
        char *room = kt_buffer_reserve(&lines.text, READ_BYTES);
        if (!room) {
            rc = kt_fail_nomem(err);
        } else if (lines.text.len > KT_AVRO_BATCH_BYTES) {
            rc = kt_fail(err, KT_ETOOLARGE, "%s has a line of more than %zu bytes", name,
                         KT_AVRO_BATCH_BYTES);
        } else if ((got = read(fd, room, READ_BYTES)) < 0) {
            rc = kt_fail_errno(err, errno, "cannot read %s", name);
        } else {
            lines.text.len += (size_t)got;
            rc = send_lines(input, &lines, got == 0, err);
        }
    }
    kt_buffer_free(&lines.text);
    free(lines.events);
    return rc;
}

kt_status kt_avro_send_file(kt_avro_input *input, const char *path, kt_error *err)
{
    if (!path)
        return send_stream(input, STDIN_FILENO, "standard input", err);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return kt_fail_errno(err, errno, "cannot open %s", path);
    kt_status rc = send_stream(input, fd, path, err);
    (void)close(fd);
    return rc;
}

typedef struct {
    char *path;
    time_t modified;
} spooled;

typedef struct {
    spooled *items;
    size_t count, capacity;
} listing;

static int oldest_first(const void *left, const void *right)
{
    const spooled *a = left, *b = right;
    if (a->modified != b->modified)
        return a->modified < b->modified ? -1 : 1;
    return strcmp(a->path, b->path);
}

static kt_status consider(listing *files, const char *folder, const char *name, kt_error *err)
{
    if (name[0] == '.' || kt_ends_with(name, COMPLETED))
        return KT_OK;
    char *path;
    if (!kt_array_reserve((void *)&files->items, &files->capacity, files->count + 1,
                          sizeof(spooled)) ||
        asprintf(&path, "%s/%s", folder, name) < 0)
        return kt_fail_nomem(err);
    struct stat status;
    kt_status rc = KT_OK;
    if (stat(path, &status) != 0) {
        rc = kt_fail_errno(err, errno, "cannot read %s", path);
    } else if (S_ISREG(status.st_mode)) {
        files->items[files->count++] = (spooled){path, status.st_mtime};
        return KT_OK;
    }
    free(path);
    return rc;
}

static kt_status list_folder(const char *path, listing *files, kt_error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0)
        return kt_fail_errno(err, errno, "cannot list %s", path);
    kt_status rc = KT_OK;
    for (int i = 0; i < count; i++) {
        if (rc == KT_OK)
            rc = consider(files, path, entries[i]->d_name, err);
        free(entries[i]);
    }
    free((void *)entries);
    if (files->count)
        qsort(files->items, files->count, sizeof(spooled), oldest_first);
    return rc;
}

static kt_status send_spooled(kt_avro_input *input, const char *path, kt_error *err)
{
    char *completed;
    if (asprintf(&completed, "%s" COMPLETED, path) < 0)
        return kt_fail_nomem(err);
    kt_status rc;
    if (access(completed, F_OK) == 0)
        rc = kt_fail(err, KT_EEXIST, "%s exists already; give %s another name", completed, path);
    else if ((rc = kt_avro_send_file(input, path, err)) == KT_OK && rename(path, completed) != 0)
        rc = kt_fail_errno(err, errno, "%s was sent, but cannot be renamed", path);
    free(completed);
    return rc;
}

kt_status kt_avro_send_folder(kt_avro_input *input, const char *path, kt_error *err)
{
    listing files = {0};
    kt_status rc = list_folder(path, &files, err);
    for (size_t i = 0; i < files.count; i++) {
        if (rc == KT_OK)
            rc = send_spooled(input, files.items[i].path, err);
        free(files.items[i].path);
    }
    free(files.items);
    return rc;
}
