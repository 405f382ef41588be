#include "agent/sinks/dead_letters.h"

#include "base/clock.h"
#include "base/error.h"
#include "dump/format.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    QUIET_MS = 10000,
};

const char *const kt_letters_when_full_names[] = {"discard", "stop", NULL};

static void add_file_name(kt_buffer *path, const char *name)
{
    for (; *name; name++)
        kt_buffer_putc(path, *name == '/' ? '_' : *name);
}

static void add_default_path(kt_buffer *path, const kt_component *owner)
{
    const char *home = getenv("HOME");
    const struct passwd *user = home && *home ? NULL : getpwuid(getuid());
    kt_buffer_puts(path, user ? user->pw_dir : home && *home ? home : ".");
    kt_buffer_puts(path, "/.flume/dead-letters/");
    add_file_name(path, owner->agent);
    kt_buffer_putc(path, '-');
    add_file_name(path, owner->name);
    kt_buffer_puts(path, ".jsonl");
}

kt_status kt_dead_letters_init(kt_dead_letters *letters, const kt_component *owner,
                               const kt_letters_conf *conf, kt_error *err)
{
    *letters = (kt_dead_letters){
        .owner = owner, .max_bytes = conf->max_bytes, .when_full = conf->when_full};
    kt_buffer path = {0};
    if (conf->path)
        kt_buffer_puts(&path, conf->path);
    else
        add_default_path(&path, owner);
    const char *text = kt_buffer_text(&path);
    letters->path = path.failed ? NULL : strdup(text);
    kt_buffer_free(&path);
    return letters->path ? KT_OK : kt_fail_nomem(err);
}

void kt_dead_letters_free(kt_dead_letters *letters)
{
    free(letters->path);
}

void kt_letter_bundle_add(kt_letter_bundle *bundle, const kt_record *record, const char *reason)
{
    kt_buffer *out = &bundle->lines;
    kt_buffer_printf(out, "{\"version\":%d", KT_DUMP_VERSION);
    kt_dump_put_bytes(out, ",\"topic", kt_text(KT_SHOW(record->topic)));
    kt_buffer_puts(out, ",\"headers\":[");
    kt_dump_put_header(out, (kt_header){"kt.rejected", kt_text(reason)}, true);
    for (size_t i = 0; i < record->header_count; i++)
        kt_dump_put_header(out, record->headers[i], false);
    kt_buffer_putc(out, ']');
    if (record->timestamp_ms > 0)
        kt_buffer_printf(out, ",\"timestamp\":%" PRId64, record->timestamp_ms);
    kt_dump_put_bytes(out, ",\"key", record->key);
    kt_dump_put_bytes(out, ",\"value", record->value);
    kt_buffer_puts(out, "}\n");
    bundle->count++;
    (void)snprintf(bundle->last_reason, sizeof bundle->last_reason, "%s", KT_SHOW(reason));
}

void kt_letter_bundle_clear(kt_letter_bundle *bundle)
{
    kt_buffer_free(&bundle->lines);
    bundle->count = 0;
}

/* Locked, as sinks may share a file. The caller closes `fd` unless it is negative. */
static kt_status open_file(const char *path, int *fd, int64_t *size, kt_error *err)
{
    kt_status rc = kt_fs_make_parent(kt_fs_system(), path, err);
    if (rc != KT_OK)
        return rc;
    struct stat status;
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0 || flock(*fd, LOCK_EX) < 0 || fstat(*fd, &status) < 0)
        return kt_fail_errno(err, errno, "cannot open the dead-letter file %s", path);
    *size = status.st_size;
    return KT_OK;
}

/* A crash may have torn the last line; the next letter must not be joined to it. */
static int end_last_line(int fd, int64_t *size)
{
    char last = '\n';
    int rc = *size ? kt_fs_read_all(kt_fs_system(), fd, &last, 1, *size - 1) : 0;
    return rc < 0 || last == '\n' ? rc : kt_fs_write_all(kt_fs_system(), fd, "\n", 1, (*size)++);
}

/* Writes the lines that fit, counting them in `kept`. Returns a negative errno on failure. */
static int write_lines(kt_dead_letters *letters, int fd, int64_t size, const kt_buffer *lines,
                       int64_t *kept)
{
    kt_fs *fs = kt_fs_system();
    int rc = end_last_line(fd, &size);
    for (size_t at = 0, len; rc == 0 && at < lines->len; at += len) {
        const char *line = lines->data + at;
        len = (size_t)((const char *)memchr(line, '\n', lines->len - at) - line) + 1;
        if (letters->when_full == KT_LETTERS_DISCARD && (int64_t)len > letters->max_bytes - size)
            continue;
        rc = kt_fs_write_all(fs, fd, line, len, size);
        size += (int64_t)len;
        ++*kept;
    }
    letters->in_doubt = letters->when_full == KT_LETTERS_STOP && size >= letters->max_bytes;
    if (rc == 0 && *kept > 0)
        rc = fs->sync(fs, fd);
    return rc == 0 && *kept > 0 ? kt_fs_sync_parent(fs, letters->path) : rc;
}

kt_status kt_dead_letters_store(kt_dead_letters *letters, const kt_letter_bundle *bundle,
                                kt_error *err)
{
    if (bundle->count == 0)
        return KT_OK;
    if (bundle->lines.failed)
        return kt_fail_nomem(err);
    int fd = -1;
    int64_t size = 0, kept = 0;
    kt_status rc = open_file(letters->path, &fd, &size, err);
    int failure = rc == KT_OK ? write_lines(letters, fd, size, &bundle->lines, &kept) : 0;
    if (failure < 0) {
        (void)kt_fs_system()->truncate(kt_fs_system(), fd, size);
        rc = kt_fail_errno(err, -failure, "cannot write the dead-letter file %s", letters->path);
    }
    if (fd >= 0)
        (void)close(fd);
    if (rc != KT_OK) {
        letters->in_doubt = true;
        return rc;
    }
    letters->kept += kept;
    letters->discarded += (int64_t)bundle->count - kept;
    memcpy(letters->last_reason, bundle->last_reason, sizeof letters->last_reason);
    kt_count(letters->owner->counters, KT_DEAD_LETTER, (int64_t)bundle->count);
    kt_count(letters->owner->counters, KT_DEAD_LETTER_DISCARDED, (int64_t)bundle->count - kept);
    kt_dead_letters_report(letters, false);
    return KT_OK;
}

kt_status kt_dead_letters_ready(kt_dead_letters *letters, kt_error *err)
{
    if (!letters->in_doubt)
        return KT_OK;
    int fd = -1;
    int64_t size = 0;
    kt_status rc = open_file(letters->path, &fd, &size, err);
    if (fd >= 0)
        (void)close(fd);
    if (rc == KT_OK && letters->when_full == KT_LETTERS_STOP && size >= letters->max_bytes)
        rc = kt_fail(err, KT_EFULL,
                     "the dead-letter file %s has reached kt.deadLetter.maxBytes; move it away",
                     letters->path);
    letters->in_doubt = rc != KT_OK;
    return rc;
}

int64_t kt_dead_letters_report(kt_dead_letters *letters, bool last)
{
    int64_t total = letters->kept + letters->discarded;
    if (total == letters->told)
        return KT_NEVER;
    if (!last && kt_now_ms() < letters->quiet_until)
        return letters->quiet_until;
    letters->told = total;
    letters->quiet_until = kt_deadline(QUIET_MS);
    const kt_logger *logger = &letters->owner->logger;
    kt_log(logger, KT_LOG_WARNING,
           "rejected events so far: %" PRId64 ", of which %s has %" PRId64 "; the latest: %s",
           total, letters->path, letters->kept, letters->last_reason);
    if (letters->discarded > 0)
        kt_log(logger, KT_LOG_ERROR,
               "rejected events discarded so far: %" PRId64 ", as %s has no room within "
               "kt.deadLetter.maxBytes (%" PRId64 "); move it away",
               letters->discarded, letters->path, letters->max_bytes);
    return KT_NEVER;
}
