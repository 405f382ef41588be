#include "agent/sources/taildir/tally.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "storage/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The header is record 0. No record straddles a sector, and each ends with its CRC. */
enum {
    RECORD = 64,
    CRC_AT = RECORD - 4,
    VERSION = 1,
    MAX_RECORDS = 1 << 24
};
static const uint8_t magic[4] = {'K', 'T', 'T', 'D'};

typedef struct ticket {
    struct ticket *next;
    kt_tally_slot *slot;
    kt_mark mark;
    bool settled, safe;
} ticket;

struct kt_tally_slot {
    kt_tally *tally;
    size_t index;
    kt_tally_owner owner;
    kt_mark mark;
    ticket *oldest, *newest;
    bool stuck;   /* a chunk was abandoned */
    bool dropped; /* its last ticket frees it */
};

struct kt_tally {
    char *path;
    int fd;
    bool blank;
    uint32_t last, expected; /* CRCs of position files */
    int64_t listed_ns;
    kt_tally_slot **slots; /* by record; NULL where free */
    size_t capacity, first_free;

    pthread_mutex_t lock; /* guards the slots' contents, and these: */
    size_t tickets;
    bool changed;
    int write_error;
};

static int write_record(const kt_tally *tally, size_t index, uint8_t *record)
{
    kt_store_be32(record + CRC_AT, kt_crc32c(0, record, CRC_AT));
    return kt_fs_write_all(kt_fs_system(), tally->fd, record, RECORD, (int64_t)index * RECORD);
}

static bool is_intact(const uint8_t *record)
{
    return kt_load_be32(record + CRC_AT) == kt_crc32c(0, record, CRC_AT);
}

static int write_header(const kt_tally *tally)
{
    uint8_t record[RECORD] = {0};
    memcpy(record, magic, sizeof magic);
    kt_store_be32(record + 4, VERSION);
    kt_store_be32(record + 8, tally->last);
    kt_store_be32(record + 12, tally->expected);
    kt_store_be64(record + 16, (uint64_t)tally->listed_ns);
    return write_record(tally, 0, record);
}

/* Under the lock. A failure is reported by the next kt_tally_expect. */
static void write_slot(const kt_tally_slot *slot)
{
    uint8_t record[RECORD] = {0};
    record[0] = !slot->dropped;
    kt_store_be64(record + 8, slot->owner.inode);
    kt_store_be64(record + 16, (uint64_t)slot->owner.born_ns);
    kt_store_be32(record + 24, slot->owner.group);
    kt_store_be32(record + 28, slot->owner.path);
    kt_store_be64(record + 32, (uint64_t)slot->mark.pos);
    kt_store_be32(record + 40, slot->mark.head);
    kt_store_be32(record + 44, slot->mark.tail);
    kt_store_be32(record + 48, (uint32_t)slot->owner.opening.pos);
    kt_store_be32(record + 52, slot->owner.opening.head);
    int rc = write_record(slot->tally, slot->index, record);
    if (rc < 0)
        slot->tally->write_error = -rc;
    slot->tally->changed = true;
}

static kt_status read_header(kt_tally *tally, kt_error *err)
{
    uint8_t record[RECORD];
    int rc = kt_fs_read_all(kt_fs_system(), tally->fd, record, RECORD, 0);
    if (rc < 0 && rc != -ENODATA)
        return kt_fail_errno(err, -rc, "read %s", tally->path);
    tally->blank = rc < 0 || memcmp(record, magic, sizeof magic) != 0 || !is_intact(record);
    if (tally->blank)
        return KT_OK;
    if (kt_load_be32(record + 4) > VERSION)
        return kt_fail(err, KT_EINVAL, "%s has version %u, from a newer release; this one reads %d",
                       tally->path, kt_load_be32(record + 4), VERSION);
    tally->last = kt_load_be32(record + 8);
    tally->expected = kt_load_be32(record + 12);
    tally->listed_ns = (int64_t)kt_load_be64(record + 16);
    return KT_OK;
}

static kt_status open_locked(kt_tally *tally, const char *path, kt_error *err)
{
    if (!(tally->path = strdup(path)))
        return kt_fail_nomem(err);
    if ((tally->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return kt_fail_errno(err, errno, "open %s", path);
    if (flock(tally->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return kt_fail(err, KT_EINVAL,
                       "%s is in use by another source: give each its own positionFile", path);
    return read_header(tally, err);
}

kt_status kt_tally_open(const char *path, kt_tally **out, kt_error *err)
{
    kt_tally *tally = *out = malloc(sizeof *tally);
    if (!tally)
        return kt_fail_nomem(err);
    *tally = (kt_tally){.fd = -1, .first_free = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    kt_status rc = open_locked(tally, path, err);
    if (rc != KT_OK) {
        kt_tally_close(tally);
        *out = NULL;
    }
    return rc;
}

void kt_tally_close(kt_tally *tally)
{
    if (!tally)
        return;
    for (size_t i = 0; i < tally->capacity; i++)
        free(tally->slots[i]);
    if (tally->fd >= 0)
        close(tally->fd);
    free(tally->slots);
    free(tally->path);
    free(tally);
}

bool kt_tally_is_blank(const kt_tally *tally)
{
    return tally->blank;
}

bool kt_tally_belongs_with(const kt_tally *tally, uint32_t positions)
{
    return !tally->blank && (positions == tally->last || positions == tally->expected);
}

bool kt_tally_awaits(const kt_tally *tally, uint32_t positions)
{
    return positions == tally->expected && positions != tally->last;
}

int64_t kt_tally_listed_ns(const kt_tally *tally)
{
    return tally->listed_ns;
}

void kt_tally_forget_listing(kt_tally *tally)
{
    if (tally->blank || tally->listed_ns == INT64_MIN)
        return;
    tally->listed_ns = INT64_MIN;
    if (write_header(tally) == 0 && fdatasync(tally->fd) == 0)
        return;
    /* Linux reports a lost page once, so have the next save write every slot again. */
    pthread_mutex_lock(&tally->lock);
    tally->write_error = EIO;
    pthread_mutex_unlock(&tally->lock);
}

/* After a failed write, any slot may be stale. Returns an errno. */
static int repair(kt_tally *tally)
{
    pthread_mutex_lock(&tally->lock);
    if (tally->write_error) {
        tally->write_error = 0;
        for (size_t i = 0; i < tally->capacity; i++)
            if (tally->slots[i])
                write_slot(tally->slots[i]);
    }
    int failure = tally->write_error;
    pthread_mutex_unlock(&tally->lock);
    return failure;
}

kt_status kt_tally_expect(kt_tally *tally, uint32_t positions, int64_t listed_ns, kt_error *err)
{
    tally->listed_ns = listed_ns;
    tally->expected = positions;
    if (tally->blank)
        tally->last = positions;
    int failure = repair(tally);
    if (!failure)
        failure = -write_header(tally);
    if (!failure && fdatasync(tally->fd) != 0)
        failure = errno;
    if (failure)
        return kt_fail_errno(err, failure, "write %s", tally->path);
    tally->blank = false;
    return KT_OK;
}

void kt_tally_confirm(kt_tally *tally)
{
    tally->last = tally->expected;
    write_header(tally); /* if this fails, the header on disk is still right */
}

static kt_tally_slot *new_slot(kt_tally *tally, size_t index, kt_tally_owner owner, kt_mark mark)
{
    if (!kt_array_reserve(&tally->slots, &tally->capacity, index + 1, sizeof(kt_tally_slot *)))
        return NULL;
    kt_tally_slot *slot = tally->slots[index] = malloc(sizeof *slot);
    if (slot)
        *slot = (kt_tally_slot){.tally = tally, .index = index, .owner = owner, .mark = mark};
    return slot;
}

kt_status kt_tally_load(kt_tally *tally, kt_tally_visit_fn *visit, void *context, size_t *damaged,
                        kt_error *err)
{
    *damaged = 0;
    for (size_t index = 1; index < MAX_RECORDS; index++) {
        uint8_t record[RECORD];
        int rc = kt_fs_read_all(kt_fs_system(), tally->fd, record, RECORD, (int64_t)index * RECORD);
        if (rc == -ENODATA)
            break;
        if (rc < 0)
            return kt_fail_errno(err, -rc, "read %s", tally->path);
        kt_mark opening = {kt_load_be32(record + 48), kt_load_be32(record + 52),
                           kt_load_be32(record + 52)};
        kt_tally_owner owner = {kt_load_be64(record + 8), (int64_t)kt_load_be64(record + 16),
                                kt_load_be32(record + 24), kt_load_be32(record + 28), opening};
        kt_mark mark = {(int64_t)kt_load_be64(record + 32), kt_load_be32(record + 40),
                        kt_load_be32(record + 44)};
        if (!is_intact(record) || mark.pos < 0) {
            ++*damaged;
        } else if (record[0]) {
            kt_tally_slot *slot = new_slot(tally, index, owner, mark);
            if (!slot || !visit(context, slot, owner))
                return kt_fail_nomem(err);
        }
    }
    return KT_OK;
}

kt_status kt_tally_reset(kt_tally *tally, kt_error *err)
{
    tally->blank = true;
    if (ftruncate(tally->fd, 0) != 0)
        return kt_fail_errno(err, errno, "truncate %s", tally->path);
    return KT_OK;
}

bool kt_tally_is_moving(kt_tally *tally)
{
    pthread_mutex_lock(&tally->lock);
    bool moving = tally->changed || tally->tickets > 0;
    pthread_mutex_unlock(&tally->lock);
    return moving;
}

bool kt_tally_snapshot(kt_tally *tally)
{
    pthread_mutex_lock(&tally->lock);
    bool changed = tally->changed;
    tally->changed = false;
    pthread_mutex_unlock(&tally->lock);
    return changed;
}

kt_tally_slot *kt_tally_add(kt_tally *tally, kt_tally_owner owner, kt_mark mark)
{
    while (tally->first_free < tally->capacity && tally->slots[tally->first_free])
        tally->first_free++;
    kt_tally_slot *slot = new_slot(tally, tally->first_free, owner, mark);
    if (slot)
        kt_tally_assign(slot, owner);
    return slot;
}

void kt_tally_assign(kt_tally_slot *slot, kt_tally_owner owner)
{
    pthread_mutex_lock(&slot->tally->lock);
    slot->owner = owner;
    write_slot(slot);
    pthread_mutex_unlock(&slot->tally->lock);
}

void kt_tally_drop(kt_tally_slot *slot)
{
    kt_tally *tally = slot->tally;
    tally->slots[slot->index] = NULL;
    if (slot->index < tally->first_free)
        tally->first_free = slot->index;

    pthread_mutex_lock(&tally->lock);
    slot->dropped = true;
    write_slot(slot);
    if (!slot->oldest)
        free(slot);
    pthread_mutex_unlock(&tally->lock);
}

kt_mark kt_tally_settled(kt_tally_slot *slot)
{
    pthread_mutex_lock(&slot->tally->lock);
    kt_mark mark = slot->mark;
    pthread_mutex_unlock(&slot->tally->lock);
    return mark;
}

/* Any thread. */
static void on_settled(void *context, bool safe)
{
    ticket *own = context;
    kt_tally_slot *slot = own->slot;
    kt_tally *tally = slot->tally;
    bool moved = false;

    pthread_mutex_lock(&tally->lock);
    own->settled = true;
    own->safe = safe;
    while (slot->oldest && slot->oldest->settled) {
        ticket *oldest = slot->oldest;
        slot->oldest = oldest->next;
        slot->stuck |= !oldest->safe;
        if (!slot->stuck) {
            slot->mark = oldest->mark;
            moved = true;
        }
        tally->tickets--;
        free(oldest);
    }
    if (slot->dropped && !slot->oldest)
        free(slot);
    else if (moved && !slot->dropped)
        write_slot(slot);
    pthread_mutex_unlock(&tally->lock);
}

bool kt_tally_track(kt_tally_slot *slot, kt_chunk *chunk, kt_mark mark)
{
    ticket *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (ticket){.slot = slot, .mark = mark};

    pthread_mutex_lock(&slot->tally->lock);
    *(slot->oldest ? &slot->newest->next : &slot->oldest) = added;
    slot->newest = added;
    slot->tally->tickets++;
    pthread_mutex_unlock(&slot->tally->lock);

    if (chunk)
        kt_chunk_on_settled(chunk, on_settled, added);
    else
        on_settled(added, true);
    return true;
}
