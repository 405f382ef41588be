/*
 * Two slots, written in turn, so that a torn write leaves the one before it. Each is:
 *
 *     "KTCH"  version:u32  length:u32  crc:u32  sequence:u64  (from:i64 to:i64)*
 *
 * Numbers are big-endian. `length` counts the bytes after the CRC-32C, which covers all the others.
 * Later versions keep the first four fields, so that a newer file is told from a damaged one.
 */
#include "agent/channels/receipts.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    VERSION = 1,
    SLOTS = 2,
    SLOT_BYTES = 4096,
    VERSION_AT = 4,
    LENGTH_AT = 8,
    CRC_AT = 12,
    SEQUENCE_AT = 16,
    RANGES_AT = 24,
    RANGE_BYTES = 16,
};

static const uint8_t magic[VERSION_AT] = {'K', 'T', 'C', 'H'};

static size_t used_bytes(const uint8_t *slot)
{
    return SEQUENCE_AT + (size_t)kt_load_be32(slot + LENGTH_AT);
}

static uint32_t checksum(const uint8_t *slot)
{
    return kt_crc32c(kt_crc32c(0, slot, CRC_AT), slot + SEQUENCE_AT,
                     used_bytes(slot) - SEQUENCE_AT);
}

/* 0 for a slot that is not intact. */
static uint32_t version_of(const uint8_t *slot)
{
    bool intact = memcmp(slot, magic, sizeof magic) == 0 && used_bytes(slot) <= SLOT_BYTES &&
                  checksum(slot) == kt_load_be32(slot + CRC_AT);
    return intact ? kt_load_be32(slot + VERSION_AT) : 0;
}

static kt_status add_ranges(const uint8_t *slot, kt_ranges *done, kt_error *err)
{
    for (size_t at = RANGES_AT; at + RANGE_BYTES <= used_bytes(slot); at += RANGE_BYTES) {
        int64_t from = (int64_t)kt_load_be64(slot + at), to = (int64_t)kt_load_be64(slot + at + 8);
        if (from >= 0 && from < to && !kt_ranges_add(done, from, to))
            return kt_fail_nomem(err);
    }
    return KT_OK;
}

kt_status kt_receipts_open(kt_receipts *receipts, kt_fs *fs, const char *dir, kt_ranges *done,
                           bool *found, kt_error *err)
{
    *found = false;
    bool fits = snprintf(receipts->path, PATH_MAX, "%s/" KT_RECEIPTS_NAME, dir) < PATH_MAX;
    int fd = fits ? fs->open(fs, receipts->path, O_RDWR | O_CREAT) : -ENAMETOOLONG;
    if (fd < 0)
        return kt_fail_errno(err, -fd, "cannot open %s", receipts->path);
    receipts->fs = fs;
    receipts->fd = fd;

    uint8_t slots[SLOTS][SLOT_BYTES] = {0};
    int rc = kt_fs_read_all(fs, fd, slots, sizeof slots, 0);
    if (rc != 0 && rc != -ENODATA)
        return kt_fail_errno(err, -rc, "cannot read %s", receipts->path);
    const uint8_t *newest = NULL;
    for (size_t i = 0; i < SLOTS; i++) {
        uint32_t version = version_of(slots[i]);
        if (version > VERSION)
            return kt_fail(err, KT_EINVAL,
                           "the channel in %s has version %" PRIu32 ", and this release reads up "
                           "to %d; use the newer release that wrote it",
                           dir, version, VERSION);
        uint64_t sequence = kt_load_be64(slots[i] + SEQUENCE_AT);
        if (version > 0 && sequence >= receipts->sequence) {
            newest = slots[i];
            receipts->sequence = sequence;
        }
    }
    *found = newest != NULL;
    return newest ? add_ranges(newest, done, err) : KT_OK;
}

static int write_slot(kt_receipts *receipts, const kt_ranges *done, bool padded)
{
    uint8_t slot[SLOT_BYTES] = {0};
    uint64_t sequence = receipts->sequence + 1;
    size_t used = RANGES_AT;
    for (size_t i = 0; i < done->count && used + RANGE_BYTES <= SLOT_BYTES; i++) {
        kt_store_be64(slot + used, (uint64_t)done->items[i].from);
        kt_store_be64(slot + used + 8, (uint64_t)done->items[i].to);
        used += RANGE_BYTES;
    }
    memcpy(slot, magic, sizeof magic);
    kt_store_be32(slot + VERSION_AT, VERSION);
    kt_store_be32(slot + LENGTH_AT, (uint32_t)(used - SEQUENCE_AT));
    kt_store_be64(slot + SEQUENCE_AT, sequence);
    kt_store_be32(slot + CRC_AT, checksum(slot));
    int rc = kt_fs_write_all(receipts->fs, receipts->fd, slot, padded ? SLOT_BYTES : used,
                             (int64_t)(sequence % SLOTS) * SLOT_BYTES);
    if (rc == 0) /* or else the next write would endanger the only intact slot */
        receipts->sequence = sequence;
    return rc;
}

static kt_status written(const kt_receipts *receipts, int rc, kt_error *err)
{
    return rc == 0 ? KT_OK : kt_fail_errno(err, -rc, "cannot write %s", receipts->path);
}

kt_status kt_receipts_write(kt_receipts *receipts, const kt_ranges *done, kt_error *err)
{
    return written(receipts, write_slot(receipts, done, false), err);
}

kt_status kt_receipts_reset(kt_receipts *receipts, const kt_ranges *done, kt_error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < SLOTS; i++)
        rc = write_slot(receipts, done, true);
    if (rc == 0)
        rc = receipts->fs->sync(receipts->fs, receipts->fd);
    if (rc == 0)
        rc = kt_fs_sync_parent(receipts->fs, receipts->path);
    return written(receipts, rc, err);
}

void kt_receipts_close(kt_receipts *receipts)
{
    if (receipts->fs)
        receipts->fs->close(receipts->fs, receipts->fd);
    receipts->fs = NULL;
}
