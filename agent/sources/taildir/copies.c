/*
 * Copy-truncate rotation: the contents move to a new inode, and only then is the old one emptied.
 *
 * A new file that begins like one being followed is therefore held back for a moment. It counts as
 * a copy only once the original has lost its contents; otherwise it is read like any other, since
 * two logs may well say the same.
 */
#include "agent/sources/taildir/tail.h"
#include "base/clock.h"
#include "protocol/crc32c.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HOLD_MS = 3000,         /* after the copy last grew */
    LONGEST_HOLD_MS = 60000 /* for one that keeps pace with its original */
};

/* As app.log.1 and app-0131.log are for app.log. */
static bool is_named_after(const char *copy, const char *original)
{
    const char *name = strrchr(original, '/') + 1;
    return strncmp(strrchr(copy, '/') + 1, name, 1 + strcspn(name + 1, ".")) == 0;
}

/* Whether `item` holds what was read of `file`; if so, `resume` is where to go on. */
static bool is_copy(const kt_tail *tail, const kt_tail_file *file, const kt_listed *item,
                    kt_mark *resume)
{
    if (item->owner ? !item->owner->fresh : item->facts.inode == file->facts.inode)
        return false;
    bool named = is_named_after(kt_listed_path(&tail->listing, item), file->path);
    kt_mark known = kt_tail_fingerprint(file);
    /* Lines written between the copying and the truncation may have been read already. */
    bool shorter = item->facts.size < known.pos;
    if (shorter && !(named && item->owner && item->facts.size >= KT_MARK_WINDOW &&
                     kt_now_ms() - item->owner->active_ms < HOLD_MS))
        return false;
    /* A few bytes in common could be chance. */
    if (!named && known.pos < KT_MARK_WINDOW)
        return false;

    int fd = kt_tail_open_listed(tail, item);
    if (fd < 0)
        return false;
    bool taken = kt_mark_take(fd, shorter ? item->facts.size : known.pos, resume);
    close(fd);
    bool same = taken && resume->head == known.head && (shorter || resume->tail == known.tail);
    if (file->read.pos == 0)
        *resume = file->read;
    return same;
}

bool kt_tail_find_copy(kt_tail *tail, kt_tail_file *file)
{
    kt_listed *copy = NULL;
    kt_mark resume = {0}, mark;
    for (size_t i = 0; i < tail->listing.count; i++) {
        kt_listed *item = &tail->listing.items[i];
        if (item->owner == file) {
            item->owner = NULL;
        } else if ((!copy || item->facts.modified_ns > copy->facts.modified_ns) &&
                   is_copy(tail, file, item, &mark)) {
            copy = item;
            resume = mark;
        }
    }
    /* Its new contents have no slot for a moment, and skipToEnd must not take them for old. */
    kt_tally_forget_listing(tail->tally);
    kt_tail_close(tail, file);
    file->replaced = false;
    if (!copy) {
        kt_log(&tail->context->logger, KT_LOG_WARNING,
               "%s was truncated or replaced, and no copy is in sight: whatever followed byte %lld "
               "is gone, and the new contents count as a new file",
               KT_SHOW(file->path), (long long)file->read.pos);
        file->retired = true;
        return true;
    }

    kt_log(&tail->context->logger, KT_LOG_INFO, "%s was truncated: going on in its copy %s",
           KT_SHOW(file->path), KT_SHOW(kt_listed_path(&tail->listing, copy)));
    if (copy->owner)
        copy->owner->retired = true;
    if (resume.pos != file->read.pos && !kt_tally_track(file->slot, NULL, resume))
        return false;
    file->read = resume;
    file->unread = true;
    free(file->path);
    file->path = NULL;
    return kt_tail_bind(tail, file, copy);
}

/* Whether `file`, which is open and begins like `other`, may be the copy of a rotation. */
static bool may_be_copy(kt_tail *tail, const kt_tail_file *file, kt_tail_file *other)
{
    bool shrunk = other->replaced || other->facts.size < kt_tail_fingerprint(other).pos;
    if (!shrunk && !is_named_after(file->path, other->path))
        return false;
    kt_mark end;
    bool same = kt_mark_take(file->fd, file->facts.size, &end) && kt_tail_open(tail, other) &&
                kt_mark_check(other->fd, end) == KT_MARK_FITS;
    /* Second, so that a truncation between the two is not taken for a difference. */
    kt_tail_verify(tail, other);
    kt_tail_release(tail, other);
    if (other->replaced)
        return true;

    int64_t now = kt_now_ms();
    if (!same || now - file->active_ms >= HOLD_MS || now - file->held_ms >= LONGEST_HOLD_MS)
        return false;
    kt_tail_scan_by(tail, file->active_ms + HOLD_MS);
    return true;
}

/* Whether to go on holding `file`. The table's first `known` files have fingerprints. */
static bool awaits_truncation(kt_tail *tail, kt_tail_file *file, size_t known)
{
    char bytes[KT_MARK_WINDOW];
    uint32_t heads[KT_MARK_WINDOW + 1] = {0}; /* by length */
    ssize_t len = pread(file->fd, bytes, sizeof bytes, 0);
    for (ssize_t i = 0; i < len; i++)
        heads[i + 1] = kt_crc32c(heads[i], bytes + i, 1);
    if (file->held_ms == 0)
        file->held_ms = kt_now_ms();

    for (size_t i = 0; i < known; i++) {
        kt_tail_file *other = tail->files[i];
        kt_mark mark = kt_tail_fingerprint(other);
        size_t window = kt_mark_window(mark.pos);
        if ((ssize_t)window <= len && heads[window] == mark.head && other->path &&
            may_be_copy(tail, file, other))
            return true;
    }
    return false;
}

/* Saves how the file begins, so that its copy is known even if no line is delivered before then. */
static void admit(kt_tail_file *file)
{
    kt_mark opening;
    if (kt_mark_take(file->fd, (int64_t)kt_mark_window(file->facts.size), &opening)) {
        file->owner.opening = opening;
        kt_tally_assign(file->slot, file->owner);
    }
    file->fresh = false;
}

void kt_tail_vet_fresh(kt_tail *tail)
{
    size_t known = 0;
    for (size_t i = 0; i < tail->file_count; i++) {
        kt_tail_file *file = tail->files[i];
        if (kt_tail_fingerprint(file).pos > 0) {
            tail->files[i] = tail->files[known];
            tail->files[known++] = file;
        }
    }
    for (size_t i = known; i < tail->file_count; i++) {
        kt_tail_file *file = tail->files[i];
        if (!file->fresh || file->facts.size == 0 || !kt_tail_open(tail, file))
            continue;
        if (known == 0 || !awaits_truncation(tail, file, known))
            admit(file);
        kt_tail_release(tail, file);
    }
}
