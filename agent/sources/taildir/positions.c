/*
 * The position file, in Flume's format so that either agent can follow the other. The tally beside
 * it is fresher and knows more, and is believed unless someone else has written or removed the
 * position file since.
 */
#include "agent/sources/taildir/tail.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "protocol/crc32c.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_POSITION_FILE = 256 << 20
};

static void append_position(kt_buffer *out, const kt_tail_file *file)
{
    kt_buffer_printf(out, "%s{\"inode\":%lld,\"pos\":%lld,\"file\":\"", out->len > 1 ? "," : "",
                     (long long)file->facts.inode, (long long)kt_tally_settled(file->slot).pos);
    for (const char *at = file->path, *end = at + strlen(at); at < end;) {
        uint32_t code = 0;
        size_t len = kt_utf8_decode(at, (size_t)(end - at), &code);
        if (len == 0 || code < ' ' || code == '"' || code == '\\')
            kt_buffer_printf(out, "\\u%04x", len ? code : 0xfffd);
        else
            kt_buffer_append(out, at, len);
        at += len ? len : 1;
    }
    kt_buffer_puts(out, "\"}");
}

static int replace_file(const char *path, const char *temporary, const kt_buffer *contents)
{
    kt_fs *fs = kt_fs_system();
    int fd = fs->open(fs, temporary, O_RDWR | O_CREAT | O_TRUNC);
    if (fd < 0)
        return fd;
    int rc = kt_fs_write_all(fs, fd, contents->data, contents->len, 0);
    if (rc >= 0)
        rc = fs->sync(fs, fd);
    fs->close(fs, fd);
    if (rc >= 0)
        rc = fs->rename(fs, temporary, path);
    return rc < 0 ? rc : kt_fs_sync_parent(fs, path);
}

static kt_status write_positions(kt_tail *tail, kt_error *err)
{
    kt_buffer text = {0}, temporary = {0};
    kt_buffer_putc(&text, '[');
    for (size_t i = 0; i < tail->file_count; i++)
        if (tail->files[i]->path)
            append_position(&text, tail->files[i]);
    kt_buffer_putc(&text, ']');
    kt_buffer_printf(&temporary, "%s.tmp", tail->position_path);

    kt_status rc =
        text.failed || temporary.failed
            ? kt_fail_nomem(err)
            : kt_tally_expect(tail->tally, kt_crc32c(0, text.data, text.len), tail->listed_ns, err);
    if (rc == KT_OK) {
        int failure = replace_file(tail->position_path, kt_buffer_text(&temporary), &text);
        if (failure < 0)
            rc = kt_fail_errno(err, -failure, "write %s", tail->position_path);
        else
            kt_tally_confirm(tail->tally);
    }
    kt_buffer_free(&text);
    kt_buffer_free(&temporary);
    return rc;
}

void kt_tail_save(kt_tail *tail)
{
    if (!kt_tally_snapshot(tail->tally) && !tail->save_failing) {
        tail->next_save = kt_deadline(tail->conf->write_interval_ms);
        return;
    }
    kt_error err;
    bool failed = write_positions(tail, &err) != KT_OK;
    if (failed && !tail->save_failing)
        kt_log(&tail->context->logger, KT_LOG_WARNING, "%s; a restart may repeat lines",
               err.message);
    tail->save_failing = failed;
    tail->next_save = kt_deadline(tail->conf->write_interval_ms);
}

/* With no fingerprint to go by, a position is believed only if nothing speaks against it. */
static bool is_plausible(const kt_listed *item, int fd, int64_t pos, bool same_path,
                         int64_t saved_ns)
{
    char last = '\n';
    if (item->facts.born_ns > saved_ns || (!same_path && item->facts.born_ns == 0))
        return false;
    if (pos > 0 && pread(fd, &last, 1, pos - 1) != 1)
        return false;
    return last == '\n' || (same_path && pos == item->facts.size);
}

static bool import_position(kt_tail *tail, kt_listed *item, int64_t pos, const char *path,
                            int64_t saved_ns)
{
    const char *now = kt_listed_path(&tail->listing, item);
    int group = item->group != KT_NO_GROUP ? item->group : kt_folders_match(tail->folders, path);
    if (group == KT_NO_GROUP)
        return true;
    kt_mark mark;
    int fd = kt_tail_open_listed(tail, item);
    bool believed = fd >= 0 && is_plausible(item, fd, pos, strcmp(now, path) == 0, saved_ns) &&
                    kt_mark_take(fd, pos, &mark);
    if (fd >= 0)
        close(fd);
    if (!believed && item->group == KT_NO_GROUP)
        return true;
    if (!believed) {
        kt_log(&tail->context->logger, KT_LOG_WARNING,
               "position %lld does not fit what %s now holds: reading it from the start",
               (long long)pos, KT_SHOW(now));
        mark = (kt_mark){0};
    }
    kt_tail_file *file = kt_tail_follow(tail, item, mark);
    if (file && file->group == KT_NO_GROUP) {
        file->group = group;
        file->owner.group = tail->groups[group].name_crc;
        kt_tally_assign(file->slot, file->owner);
    }
    return file != NULL;
}

static bool import_positions(kt_tail *tail, json_t *positions, int64_t saved_ns)
{
    const kt_listing *listing = &tail->listing;
    for (size_t i = 0; i < json_array_size(positions); i++) {
        json_int_t inode, pos;
        const char *path;
        if (json_unpack(json_array_get(positions, i), "{s:I,s:I,s:s}", "inode", &inode, "pos", &pos,
                        "file", &path) != 0 ||
            pos < 0) {
            kt_log(&tail->context->logger, KT_LOG_WARNING,
                   "%s: ignoring entry %zu, which lacks a valid inode, pos or file",
                   tail->position_path, i + 1);
            continue;
        }
        for (size_t at = kt_listing_seek(listing, (uint64_t)inode);
             at < listing->count && listing->items[at].facts.inode == (uint64_t)inode; at++)
            if (!listing->items[at].owner &&
                !import_position(tail, &listing->items[at], pos, path, saved_ns))
                return false;
    }
    return true;
}

static bool restore(void *tail, kt_tally_slot *slot, kt_tally_owner owner)
{
    return kt_tail_restore(tail, slot, owner) != NULL;
}

static kt_status load_tally(kt_tail *tail, int64_t *skip_before_ns, kt_error *err)
{
    /* Not when it was saved: a source that waits for its channel sees no new files. */
    *skip_before_ns = kt_tally_listed_ns(tail->tally);
    size_t damaged;
    kt_status rc = kt_tally_load(tail->tally, restore, tail, &damaged, err);
    if (rc == KT_OK && damaged > 0) {
        kt_log(&tail->context->logger, KT_LOG_WARNING,
               "%s.kt has %zu damaged positions: their files are read from the start",
               tail->position_path, damaged);
        *skip_before_ns = INT64_MIN;
    }
    return rc;
}

static kt_status load_text(kt_tail *tail, const kt_buffer *text, int64_t *saved_ns, kt_error *err)
{
    uint32_t crc = text->len > 0 ? kt_crc32c(0, text->data, text->len) : 0;
    if (text->len > 0 && kt_tally_belongs_with(tail->tally, crc)) {
        if (kt_tally_awaits(tail->tally, crc)) { /* finish the save that a kill ended */
            (void)kt_fs_sync_parent(kt_fs_system(), tail->position_path);
            kt_tally_confirm(tail->tally);
        }
        return load_tally(tail, saved_ns, err);
    }

    json_t *positions = text->len > 0 ? json_loadb(text->data, text->len, 0, NULL) : NULL;
    kt_status rc;
    if (json_is_array(positions)) {
        if ((rc = kt_tally_reset(tail->tally, err)) == KT_OK &&
            (rc = kt_folders_list(tail->folders, &tail->listing, err)) == KT_OK &&
            !import_positions(tail, positions, *saved_ns))
            rc = kt_fail_nomem(err);
    } else {
        bool blank = kt_tally_is_blank(tail->tally);
        kt_log(&tail->context->logger, KT_LOG_WARNING, "%s is not a JSON array of positions: %s",
               tail->position_path,
               blank ? "reading every file from the start" : "using those in the .kt file");
        rc = blank ? kt_tally_reset(tail->tally, err) : load_tally(tail, saved_ns, err);
        *saved_ns = INT64_MIN;
    }
    json_decref(positions);
    return rc;
}

/* Files made after `*saved_ns` are news to whoever saved the positions. */
static kt_status load_positions(kt_tail *tail, int64_t *saved_ns, kt_error *err)
{
    struct stat st;
    *saved_ns = INT64_MAX;
    if (stat(tail->position_path, &st) != 0)
        return errno == ENOENT ? kt_tally_reset(tail->tally, err)
                               : kt_fail_errno(err, errno, "read %s", tail->position_path);
    if (!S_ISREG(st.st_mode))
        return kt_fail(err, KT_EINVAL, "positionFile %s is not a file", tail->position_path);
    *saved_ns = (int64_t)((uint64_t)st.st_mtim.tv_sec * 1000000000 + (uint64_t)st.st_mtim.tv_nsec);
    kt_buffer text = {0};
    kt_status rc = kt_file_read(tail->position_path, MAX_POSITION_FILE, &text, err);
    if (rc == KT_OK)
        rc = load_text(tail, &text, saved_ns, err);
    kt_buffer_free(&text);
    return rc;
}

/* The start of an unfinished last line, within reason; otherwise the end. */
static int64_t last_line_end(int fd, int64_t size)
{
    char bytes[16384];
    int64_t start = size > (int64_t)sizeof bytes ? size - (int64_t)sizeof bytes : 0;
    ssize_t got = pread(fd, bytes, (size_t)(size - start), start);
    const char *feed = got > 0 ? memrchr(bytes, '\n', (size_t)got) : NULL;
    if (feed)
        return start + (feed - bytes) + 1;
    return start == 0 ? 0 : size;
}

/* skipToEnd spares a file that appeared while the agent was stopped, as after a rotation. */
static bool skip_old_file(kt_tail *tail, kt_tail_file *file, int64_t saved_ns)
{
    int64_t made_ns = file->facts.born_ns ? file->facts.born_ns : file->facts.modified_ns;
    kt_mark mark;
    if (made_ns >= saved_ns || !kt_tail_open(tail, file))
        return true;
    bool taken = kt_mark_take(file->fd, last_line_end(file->fd, file->facts.size), &mark);
    kt_tail_release(tail, file);
    if (!taken || mark.pos == 0)
        return true;
    file->read = mark;
    file->fresh = false;
    return kt_tally_track(file->slot, NULL, mark);
}

static int by_inode(const void *left, const void *right)
{
    uint64_t a = (*(kt_tail_file *const *)left)->facts.inode;
    uint64_t b = (*(kt_tail_file *const *)right)->facts.inode;
    return (a > b) - (a < b);
}

static bool any_is_unlisted(const kt_tail *tail)
{
    for (size_t i = 0; i < tail->file_count; i++)
        if (!tail->files[i]->path)
            return true;
    return false;
}

/*
 * A saved file that is not listed, yet lies where it did, has not gone away: its group has moved to
 * another folder. Only the position file knows where it lay.
 */
static void ungroup_files_left_behind(kt_tail *tail)
{
    if (tail->listing.partial || !any_is_unlisted(tail))
        return;
    qsort(tail->files, tail->file_count, sizeof(kt_tail_file *), by_inode);
    json_t *positions = json_load_file(tail->position_path, 0, NULL);
    for (size_t i = 0; i < json_array_size(positions); i++) {
        json_int_t inode;
        const char *path;
        if (json_unpack(json_array_get(positions, i), "{s:I,s:s}", "inode", &inode, "file", &path))
            continue;
        const kt_tail_file *wanted = &(kt_tail_file){.facts.inode = (uint64_t)inode};
        kt_tail_file **found =
            bsearch(&wanted, tail->files, tail->file_count, sizeof(kt_tail_file *), by_inode);
        kt_tail_file *file = found ? *found : NULL;
        if (file && !file->path && kt_tail_is_at(file, path)) {
            file->group = KT_NO_GROUP;
            file->owner.group = 0;
            kt_tally_assign(file->slot, file->owner);
        }
    }
    json_decref(positions);
}

static kt_status open_tally(kt_tail *tail, kt_error *err)
{
    const char *path = tail->position_path;
    kt_status rc = kt_fs_make_parent(kt_fs_system(), path, err);
    kt_buffer name = {0};
    kt_buffer_printf(&name, "%s.kt", path);
    if (rc == KT_OK)
        rc = kt_tally_open(kt_buffer_text(&name), &tail->tally, err);
    kt_buffer_free(&name);
    return rc;
}

kt_status kt_tail_load(kt_tail *tail, kt_error *err)
{
    int64_t saved_ns;
    kt_status rc;
    if ((rc = open_tally(tail, err)) != KT_OK ||
        (rc = load_positions(tail, &saved_ns, err)) != KT_OK)
        return rc;
    for (size_t i = 0; i < tail->file_count; i++)
        tail->files[i]->saved = true;
    if ((rc = kt_tail_scan(tail, err)) != KT_OK)
        return rc;
    ungroup_files_left_behind(tail);
    for (size_t i = 0; tail->conf->skip_to_end && i < tail->file_count; i++)
        if (!tail->files[i]->saved && !skip_old_file(tail, tail->files[i], saved_ns))
            return kt_fail_nomem(err);
    kt_tally_snapshot(tail->tally);
    tail->next_save = kt_deadline(tail->conf->write_interval_ms);
    return write_positions(tail, err);
}
