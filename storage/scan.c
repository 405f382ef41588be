/*
 * A batch's checksum covers neither its base offset nor its length, and a record's value can look
 * like a batch. So offsets are checked against their neighbours, and the search for the end of
 * damage distrusts what lies inside a batch.
 */
#include "storage/scan.h"

#include "base/error.h"
#include "protocol/crc32c.h"

#include <inttypes.h>

/* Bounds the memory that a damaged length can claim. */
enum {
    CHUNK_BYTES = 2 << 20
};

static size_t chunk_of(int64_t from, int64_t to)
{
    return to - from < CHUNK_BYTES ? (size_t)(to - from) : CHUNK_BYTES;
}

kt_status kt_scan_bytes(kt_scan *scan, int64_t position, size_t len, const uint8_t **data,
                        kt_error *err)
{
    kt_buffer *window = &scan->window;
    if (position < scan->window_at ||
        position + (int64_t)len > scan->window_at + (int64_t)window->len) {
        size_t wanted = len + KT_BATCH_HEADER_SIZE;
        if (wanted < scan->read_ahead)
            wanted = scan->read_ahead;
        if ((int64_t)wanted > scan->size - position)
            wanted = (size_t)(scan->size - position);
        kt_buffer_clear(window);
        if (!kt_buffer_reserve(window, wanted))
            return kt_fail_nomem(err);
        int rc = kt_fs_read_all(scan->fs, scan->fd, window->data, wanted, position);
        if (rc != 0) {
            kt_fail_errno(err, -rc, "cannot read byte %" PRId64 " of %s", position, scan->path);
            return KT_EIO;
        }
        scan->window_at = position;
        window->len = wanted;
    }
    *data = (const uint8_t *)window->data + (position - scan->window_at);
    return KT_OK;
}

kt_status kt_scan_checksum(kt_scan *scan, int64_t from, int64_t to, uint32_t *crc, kt_error *err)
{
    for (; from < to; from += CHUNK_BYTES) {
        const uint8_t *data;
        kt_status rc = kt_scan_bytes(scan, from, chunk_of(from, to), &data, err);
        if (rc != KT_OK)
            return rc;
        *crc = kt_crc32c(*crc, data, chunk_of(from, to));
    }
    return KT_OK;
}

kt_status kt_scan_copy(kt_scan *scan, kt_range range, int fd, const char *path, int64_t position,
                       kt_error *err)
{
    for (int64_t at = range.from; at < range.to; at += CHUNK_BYTES, position += CHUNK_BYTES) {
        const uint8_t *data;
        size_t len = chunk_of(at, range.to);
        kt_status rc = kt_scan_bytes(scan, at, len, &data, err);
        if (rc != KT_OK)
            return rc;
        int failure = kt_fs_write_all(scan->fs, fd, data, len, position);
        if (failure != 0)
            return kt_fail_errno(err, -failure, "cannot write %s", path);
    }
    return KT_OK;
}

bool kt_scan_more(kt_scan *scan)
{
    int64_t position = kt_ranges_skip(&scan->holes, scan->position);
    scan->after_hole |= position != scan->position;
    scan->position = position;
    return position < scan->size;
}

void kt_scan_advance(kt_scan *scan, const kt_batch *batch)
{
    scan->position += (int64_t)batch->size;
    scan->next_offset = kt_batch_last_offset(batch) + 1;
    scan->after_hole = false;
}

/* Checking. These leave `err` alone for KT_ECORRUPT, since a search meets it at every byte. */

static kt_status read_header(kt_scan *scan, int64_t position, kt_batch *batch, kt_error *err)
{
    if (scan->size - position < KT_BATCH_HEADER_SIZE)
        return KT_ECORRUPT;
    const uint8_t *data;
    kt_status rc = kt_scan_bytes(scan, position, KT_BATCH_HEADER_SIZE, &data, err);
    if (rc != KT_OK)
        return rc;
    return data[KT_BATCH_MAGIC_AT] == KT_BATCH_MAGIC && kt_batch_parse(data, batch) ? KT_OK
                                                                                    : KT_ECORRUPT;
}

static bool fits(const kt_scan *scan, int64_t position, const kt_batch *batch)
{
    return (int64_t)batch->size <= scan->size - position &&
           batch->base_offset >= scan->next_offset &&
           kt_batch_last_offset(batch) < scan->offset_limit;
}

/* A gap before a batch comes from compaction or a hole, or else its base offset is damaged. */
static kt_status check_gap(kt_scan *scan, int64_t end, const kt_batch *batch, bool after_hole,
                           kt_error *err)
{
    kt_batch next;
    kt_status rc = read_header(scan, end, &next, err);
    if (rc == KT_ECORRUPT)
        return scan->open_ended && !after_hole ? KT_ECORRUPT : KT_OK;
    if (rc != KT_OK)
        return rc;
    bool displaced = next.base_offset <= kt_batch_last_offset(batch) &&
                     next.base_offset > scan->next_offset + batch->last_offset_delta;
    return displaced ? KT_ECORRUPT : KT_OK;
}

static kt_status verify_batch(kt_scan *scan, int64_t position, const kt_batch *batch,
                              bool after_hole, kt_error *err)
{
    const uint8_t *data;
    uint32_t crc = 0;
    int64_t end = position + (int64_t)batch->size;
    /* From the batch's first byte, so that a caller who wants it finds it in the window. */
    kt_status rc = kt_scan_bytes(scan, position, chunk_of(position, end), &data, err);
    if (rc == KT_OK)
        rc = kt_scan_checksum(scan, position + KT_BATCH_CRC_FROM, end, &crc, err);
    if (rc != KT_OK)
        return rc;
    if (crc != batch->crc)
        return KT_ECORRUPT;
    if (batch->base_offset == scan->next_offset)
        return KT_OK;
    return check_gap(scan, end, batch, after_hole, err);
}

kt_status kt_scan_batch(kt_scan *scan, bool verify, kt_batch *batch, kt_error *err)
{
    kt_status rc = read_header(scan, scan->position, batch, err);
    if (rc == KT_OK && !fits(scan, scan->position, batch))
        rc = KT_ECORRUPT;
    if (rc == KT_OK && verify)
        rc = verify_batch(scan, scan->position, batch, scan->after_hole, err);
    if (rc == KT_ECORRUPT)
        kt_fail(err, rc, "%s is damaged at byte %" PRId64, scan->path, scan->position);
    return rc;
}

/* The damaged batch, if its header can be read. */
typedef struct {
    int64_t claimed_end;
    int64_t next_offset;    /* the one after its last record, by its own header */
    int64_t counted_offset; /* the same, by the batch before it and its count of records */
    uint32_t stated_crc;
    uint32_t crc;
    int64_t summed_to;
} casualty;

/* Whether batches follow each other from `position` to the file's very end, or beyond `limit`. */
static kt_status check_chain(kt_scan *scan, int64_t position, int64_t limit, kt_error *err)
{
    for (int64_t offset = 0; position < scan->size && position <= limit;) {
        kt_batch batch;
        kt_status rc = read_header(scan, position, &batch, err);
        if (rc != KT_OK)
            return rc;
        if (!fits(scan, position, &batch) || batch.base_offset < offset)
            return KT_ECORRUPT;
        offset = kt_batch_last_offset(&batch) + 1;
        position += (int64_t)batch.size;
    }
    return KT_OK;
}

/* A batch within the damaged one is part of a record, unless the length proves to be wrong. */
static kt_status check_inner(kt_scan *scan, casualty *damaged, int64_t position,
                             const kt_batch *batch, kt_error *err)
{
    kt_status rc = kt_scan_checksum(scan, damaged->summed_to, position, &damaged->crc, err);
    if (rc != KT_OK)
        return rc;
    if (position > damaged->summed_to)
        damaged->summed_to = position;
    if (damaged->crc == damaged->stated_crc)
        return KT_OK;
    if (batch->base_offset != damaged->next_offset && batch->base_offset != damaged->counted_offset)
        return KT_ECORRUPT;
    return check_chain(scan, position, damaged->claimed_end, err);
}

static kt_status try_resuming(kt_scan *scan, casualty *damaged, int64_t position, kt_error *err)
{
    kt_batch batch;
    kt_status rc = read_header(scan, position, &batch, err);
    if (rc != KT_OK)
        return rc;
    if (!fits(scan, position, &batch))
        return KT_ECORRUPT;
    if (position < damaged->claimed_end &&
        (rc = check_inner(scan, damaged, position, &batch, err)) != KT_OK) {
        scan->distrusted_a_batch = true;
        return rc;
    }
    return verify_batch(scan, position, &batch, true, err);
}

kt_status kt_scan_damage_end(kt_scan *scan, int64_t *end, kt_error *err)
{
    kt_batch batch;
    casualty damaged = {.summed_to = scan->position + KT_BATCH_CRC_FROM};
    scan->read_ahead = KT_SCAN_BULK;
    scan->distrusted_a_batch = false;
    kt_status rc = read_header(scan, scan->position, &batch, err);
    if (rc == KT_OK) {
        damaged.claimed_end = scan->position + (int64_t)batch.size;
        damaged.stated_crc = batch.crc;
        damaged.next_offset = kt_batch_last_offset(&batch) + 1;
        damaged.counted_offset = scan->next_offset + batch.count;
    } else if (rc != KT_ECORRUPT) {
        return rc;
    }
    for (*end = scan->position + 1; *end < scan->size; ++*end)
        if ((rc = try_resuming(scan, &damaged, *end, err)) != KT_ECORRUPT)
            return rc;
    return KT_OK;
}
