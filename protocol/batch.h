/*
 * The header of a record batch (magic 2), the same on the wire and on disk.
 *
 * See also record.h (reading the records), batch_builder.h (writing a batch), batch_validate.h
 * (checking a produced one) and batch_filter.h (dropping records from one).
 */
#pragma once

#include "protocol/codec.h"

#include <stdint.h>

#define KT_BATCH_MAGIC 2
#define KT_BATCH_HEADER_SIZE 61
#define KT_BATCH_PREFIX_SIZE 12 /* the base offset and the length, which the length leaves out */
#define KT_BATCH_MAGIC_AT 16
#define KT_BATCH_CRC_FROM 21 /* the CRC covers the bytes from here to the end */

#define KT_NO_TIMESTAMP (-1)
#define KT_NO_PRODUCER_ID (-1)

/* Bits of `attributes`. */
enum {
    KT_BATCH_CODEC_MASK = 0x07,
    KT_BATCH_APPEND_TIME = 0x08, /* every record's time is max_timestamp */
    KT_BATCH_TRANSACTIONAL = 0x10,
    KT_BATCH_CONTROL = 0x20,
    KT_BATCH_DELETE_HORIZON = 0x40, /* base_timestamp is when its tombstones may go */
};

typedef struct {
    int64_t base_offset;
    size_t size; /* of the whole batch, header included */
    int32_t leader_epoch;
    int8_t magic;
    uint32_t crc;
    uint16_t attributes;
    int32_t last_offset_delta;
    int64_t base_timestamp;
    int64_t max_timestamp;
    int64_t producer_id;
    int16_t producer_epoch;
    int32_t base_sequence;
    int32_t count; /* of records; after compaction it may be anything down to 0 */
} kt_batch;

/*
 * Reads the KT_BATCH_HEADER_SIZE bytes at `data`. False if they cannot begin a stored batch: wrong
 * magic, an impossible length, count or codec, offsets below 0 or that overflow. Even then every
 * field is filled in. Whether `size` bytes are at hand is for the caller to check.
 */
bool kt_batch_parse(const void *data, kt_batch *batch);

/* The CRC that the `size` bytes at `data` should carry. */
uint32_t kt_batch_checksum(const void *data, size_t size);

static inline bool kt_batch_intact(const kt_batch *batch, const void *data)
{
    return kt_batch_checksum(data, batch->size) == batch->crc;
}

/* Sets the two fields that a log assigns. The CRC does not cover them. */
void kt_batch_stamp(void *data, int64_t base_offset, int32_t leader_epoch);

/* Writes `batch` in front of the records at `data`, with a new CRC, which `batch` also gets. */
void kt_batch_seal(kt_batch *batch, void *data);

/*
 * The same in two steps, for records that lie elsewhere. The first returns the CRC so far; continue
 * it over the records with kt_crc32c and give the result to the second.
 */
uint32_t kt_batch_write_header(kt_batch *batch, void *header);
void kt_batch_write_crc(void *header, uint32_t crc);

static inline kt_codec kt_batch_codec(const kt_batch *batch)
{
    return (kt_codec)(batch->attributes & KT_BATCH_CODEC_MASK);
}

static inline int64_t kt_batch_last_offset(const kt_batch *batch)
{
    return batch->base_offset + batch->last_offset_delta;
}
