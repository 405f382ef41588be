#include "storage/index.h"

#include "base/error.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"
#include "storage/file.h"

#include <errno.h>
#include <string.h>

enum {
    BLOCK_ENTRIES = 256,
    VERIFY_BYTES = 32 * 1024
};

int64_t kt_index_value(const uint8_t *entry, kt_index_field field)
{
    const uint8_t *at = entry + field.at;
    return field.size == sizeof(int64_t) ? (int64_t)kt_load_be64(at) : kt_load_be32(at);
}

static int64_t stored_bytes(const kt_index *index)
{
    return index->stored * (int64_t)index->entry_size;
}

static int write_tail(kt_index *index)
{
    int rc = 0;
    if (index->untidy && index->stored == 0)
        rc = kt_file_create(index->file);
    else if (index->untidy)
        rc = kt_file_truncate(index->file, stored_bytes(index));
    if (rc == 0 && index->tail.len > 0)
        rc = kt_file_write(index->file, index->tail.data, index->tail.len, stored_bytes(index));
    return rc;
}

kt_status kt_index_flush(kt_index *index, kt_error *err)
{
    int rc = write_tail(index);
    /* What a lost file held reads as zeros, which the checksum gives away. */
    if (rc == -ENOENT && (rc = kt_file_create(index->file)) == 0)
        rc = write_tail(index);
    index->untidy = rc != 0;
    if (rc != 0)
        return kt_fail_errno(err, -rc, "cannot write %s", kt_file_path(index->file));
    index->stored += (int64_t)(index->tail.len / index->entry_size);
    kt_buffer_free(&index->tail);
    return KT_OK;
}

static bool floor_in(const uint8_t *entries, size_t count, size_t entry_size, kt_index_field field,
                     int64_t value, uint8_t *entry)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (kt_index_value(entries + middle * entry_size, field) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0)
        memcpy(entry, entries + (low - 1) * entry_size, entry_size);
    return low > 0;
}

kt_status kt_index_floor(kt_index *index, kt_index_field field, int64_t value, uint8_t *entry,
                         kt_error *err)
{
    size_t size = index->entry_size;
    const uint8_t *tail = (const uint8_t *)index->tail.data;
    if (floor_in(tail, index->tail.len / size, size, field, value, entry))
        return KT_OK;
    if (index->stored == 0)
        return KT_ENOTFOUND;

    uint8_t block[BLOCK_ENTRIES * KT_TIME_ENTRY_SIZE];
    int64_t low = 0, high = index->stored;
    kt_status rc;
    while (high - low > BLOCK_ENTRIES) {
        int64_t middle = low + (high - low) / 2;
        if ((rc = kt_file_read_at(index->file, block, size, middle * (int64_t)size, err)) != KT_OK)
            return rc;
        if (kt_index_value(block, field) <= value)
            low = middle;
        else
            high = middle;
    }
    size_t count = (size_t)(high - low);
    if ((rc = kt_file_read_at(index->file, block, count * size, low * (int64_t)size, err)) != KT_OK)
        return rc;
    return floor_in(block, count, size, field, value, entry) ? KT_OK : KT_ENOTFOUND;
}

kt_status kt_index_verify(kt_index *index, uint32_t crc, kt_error *err)
{
    uint8_t block[VERIFY_BYTES];
    uint32_t found = 0;
    for (int64_t at = 0, end = stored_bytes(index); at < end; at += VERIFY_BYTES) {
        size_t len = end - at < VERIFY_BYTES ? (size_t)(end - at) : VERIFY_BYTES;
        if (kt_file_read_at(index->file, block, len, at, err) != KT_OK)
            return KT_ECORRUPT;
        found = kt_crc32c(found, block, len);
    }
    if (index->tail.len > 0)
        found = kt_crc32c(found, index->tail.data, index->tail.len);
    if (found != crc)
        return kt_fail(err, KT_ECORRUPT, "%s has the wrong checksum", kt_file_path(index->file));
    return KT_OK;
}

void kt_index_free(kt_index *index)
{
    kt_file_release(index->file);
    kt_buffer_free(&index->tail);
}
