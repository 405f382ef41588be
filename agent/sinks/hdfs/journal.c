/*
 * The file is a line with the format's version, then notes. A note is six strings, each with its
 * NUL: size, number, in-use path, stem, suffix, and the decimal CRC-32 of those five.
 */
#include "agent/sinks/hdfs/journal.h"

#include "base/error.h"
#include "base/file.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char first_line[] = "kt-hdfs-journal 1\n";

enum {
    MAX_SHARERS = 256,
    MAX_BYTES = 1 << 30,
    SLACK_BYTES = 256 * 1024,
    NOTE_FIELDS = 6,
};

static unsigned long crc_of(const char *data, size_t len)
{
    return crc32_z(0, (const Bytef *)data, len);
}

/* Returns an errno; EWOULDBLOCK if another agent has it, or has just removed or replaced it. */
static int lock_named(int fd, const char *path)
{
    struct stat held, named;
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &held) < 0)
        return errno;
    if (lstat(path, &named) < 0)
        return errno == ENOENT ? EWOULDBLOCK : errno;
    return kt_is_same_inode(&held, &named) ? 0 : EWOULDBLOCK;
}

static int lock_file(kt_hdfs_journal *journal)
{
    const char *path = kt_buffer_text(&journal->path);
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int failure = lock_named(fd, path);
    if (failure)
        (void)close(fd);
    else
        journal->fd = fd;
    return failure;
}

kt_status kt_hdfs_journal_open(kt_hdfs_journal *journal, const char *folder, kt_span identity,
                               kt_error *err)
{
    *journal = (kt_hdfs_journal){.fd = -1, .replaced_fd = -1};
    kt_status rc = kt_fs_make_dirs(kt_fs_system(), folder, err);
    if (rc != KT_OK)
        return rc;
    int failure = EWOULDBLOCK;
    for (int i = 0; i < MAX_SHARERS && failure == EWOULDBLOCK; i++) {
        kt_buffer_clear(&journal->path);
        kt_buffer_printf(&journal->path, "%s/%08lx-%d.journal", folder,
                         crc_of(identity.at, identity.len), i);
        kt_buffer_clear(&journal->draft);
        kt_buffer_printf(&journal->draft, "%s.tmp", kt_buffer_text(&journal->path));
        failure = journal->draft.failed ? ENOMEM : lock_file(journal);
    }
    if (failure)
        return kt_fail_errno(err, failure, "cannot open %s", kt_buffer_text(&journal->path));
    return KT_OK;
}

void kt_hdfs_journal_close(kt_hdfs_journal *journal, bool done)
{
    if (journal->fd >= 0 && done) {
        (void)unlink(kt_buffer_text(&journal->draft));
        (void)unlink(journal->path.data);
    }
    if (journal->fd >= 0)
        (void)close(journal->fd);
    if (journal->replaced_fd >= 0)
        (void)close(journal->replaced_fd);
    kt_buffer_free(&journal->path);
    kt_buffer_free(&journal->draft);
    kt_buffer_free(&journal->unwritten);
    journal->fd = journal->replaced_fd = -1;
}

static bool read_note(kt_span *rest, kt_hdfs_note *note)
{
    kt_span fields[NOTE_FIELDS];
    for (size_t i = 0; i < NOTE_FIELDS; i++) {
        fields[i] = (kt_span){rest->at, strnlen(rest->at, rest->len)};
        if (fields[i].len == rest->len)
            return false;
        *rest = (kt_span){rest->at + fields[i].len + 1, rest->len - fields[i].len - 1};
    }
    *note = (kt_hdfs_note){.in_use = fields[2].at, .stem = fields[3].at, .suffix = fields[4].at};
    int64_t crc;
    return kt_parse_int(fields[0], KT_HDFS_FINISHED, INT64_MAX, &note->size) &&
           kt_parse_int(fields[1], 0, INT64_MAX, &note->number) &&
           kt_parse_int(fields[5], 0, UINT32_MAX, &crc) &&
           (unsigned long)crc == crc_of(fields[0].at, (size_t)(fields[5].at - fields[0].at));
}

kt_status kt_hdfs_journal_parse(kt_span bytes, kt_hdfs_note_fn *visit, void *context, kt_error *err)
{
    const size_t skipped = sizeof first_line - 1;
    if (bytes.len == 0)
        return KT_OK;
    if (bytes.len < skipped || memcmp(bytes.at, first_line, skipped) != 0)
        return kt_fail(err, KT_ECORRUPT, "not a journal of version 1");
    kt_span notes = {bytes.at + skipped, bytes.len - skipped};
    kt_hdfs_note note;
    for (kt_span rest = notes; rest.len > 0;) {
        size_t at = bytes.len - rest.len;
        if (!read_note(&rest, &note))
            return kt_fail(err, KT_ECORRUPT, "damaged at byte %zu", at);
    }
    while (read_note(&notes, &note))
        if (!visit(context, &note))
            return kt_fail_nomem(err);
    return KT_OK;
}

kt_status kt_hdfs_journal_read(kt_hdfs_journal *journal, kt_hdfs_note_fn *visit, void *context,
                               kt_error *err)
{
    kt_buffer bytes = {0};
    kt_status rc = kt_file_read(journal->path.data, MAX_BYTES, &bytes, err);
    if (rc == KT_OK && (rc = kt_hdfs_journal_parse((kt_span){bytes.data, bytes.len}, visit, context,
                                                   err)) != KT_OK)
        kt_wrap(err, rc, "%s", journal->path.data);
    kt_buffer_free(&bytes);
    return rc;
}

bool kt_hdfs_journal_wants_all(const kt_hdfs_journal *journal)
{
    return journal->size == 0 || journal->size > 2 * journal->fresh_size + SLACK_BYTES;
}

void kt_hdfs_journal_add(kt_hdfs_journal *journal, const kt_hdfs_note *note)
{
    kt_buffer *out = &journal->unwritten;
    if (journal->fd < 0)
        return;
    if (out->len == 0 && kt_hdfs_journal_wants_all(journal))
        kt_buffer_puts(out, first_line);
    size_t start = out->len;
    kt_buffer_printf(out, "%" PRId64 "%c%" PRId64 "%c%s%c%s%c%s%c", note->size, 0, note->number, 0,
                     note->in_use, 0, note->stem, 0, note->suffix, 0);
    if (!out->failed)
        kt_buffer_printf(out, "%lu%c", crc_of(out->data + start, out->len - start), 0);
}

/* These five return 0 or a negative errno. */
static int write_unwritten(const kt_hdfs_journal *journal, int fd, int64_t position, bool sync)
{
    kt_fs *fs = kt_fs_system();
    int rc = kt_fs_write_all(fs, fd, journal->unwritten.data, journal->unwritten.len, position);
    return rc == 0 && sync ? fs->sync(fs, fd) : rc;
}

static int empty_file(int fd)
{
    return ftruncate(fd, 0) < 0 || fdatasync(fd) < 0 ? -errno : 0;
}

/* Unless the rename is synced, a power cut can bring the replaced file back, with its old sizes. */
static int retire_replaced(kt_hdfs_journal *journal, bool rename_synced)
{
    if (journal->replaced_fd < 0)
        return 0;
    int rc = rename_synced ? 0 : empty_file(journal->replaced_fd);
    if (rc == 0) {
        (void)close(journal->replaced_fd);
        journal->replaced_fd = -1;
    }
    return rc;
}

/* The draft is locked before it takes the name, so no other agent finds the journal free. */
static int publish_draft(kt_hdfs_journal *journal, int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        return -errno;
    int rc = write_unwritten(journal, fd, 0, true);
    return rc == 0 && rename(journal->draft.data, journal->path.data) < 0 ? -errno : rc;
}

/* Not in place: a kill after a truncation would leave no note of files with committed events. */
static int replace(kt_hdfs_journal *journal)
{
    int rc = retire_replaced(journal, false);
    if (rc != 0)
        return rc;
    const char *draft = kt_buffer_text(&journal->draft);
    int fd = open(draft, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    if ((rc = publish_draft(journal, fd)) != 0) {
        (void)unlink(draft);
        (void)close(fd);
        return rc;
    }
    journal->replaced_fd = journal->fd;
    journal->fd = fd;
    journal->size = 0;
    journal->fresh_size = (int64_t)journal->unwritten.len;
    return retire_replaced(journal, kt_fs_sync_parent(kt_fs_system(), journal->path.data) == 0);
}

kt_status kt_hdfs_journal_write(kt_hdfs_journal *journal, bool sync, kt_error *err)
{
    if (journal->fd < 0)
        return KT_OK;
    kt_buffer *bytes = &journal->unwritten;
    int rc = bytes->failed ? -ENOMEM
             : kt_hdfs_journal_wants_all(journal)
                 ? replace(journal)
                 : write_unwritten(journal, journal->fd, journal->size, sync);
    journal->size = rc == 0 ? journal->size + (int64_t)bytes->len : 0;
    kt_buffer_clear(bytes);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot write %s", journal->path.data) : KT_OK;
}

kt_status kt_hdfs_journal_empty(kt_hdfs_journal *journal, kt_error *err)
{
    journal->size = 0;
    int rc = retire_replaced(journal, false);
    if (rc == 0)
        rc = empty_file(journal->fd);
    return rc < 0 ? kt_fail_errno(err, -rc, "cannot empty %s", journal->path.data) : KT_OK;
}
