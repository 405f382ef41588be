#include "protocol/batch.h"

#include "protocol/big_endian.h"
#include "protocol/crc32c.h"

enum {
    BASE_OFFSET_AT = 0,
    LENGTH_AT = 8,
    LEADER_EPOCH_AT = 12,
    CRC_AT = 17,
    ATTRIBUTES_AT = 21,
    LAST_OFFSET_DELTA_AT = 23,
    BASE_TIMESTAMP_AT = 27,
    MAX_TIMESTAMP_AT = 35,
    PRODUCER_ID_AT = 43,
    PRODUCER_EPOCH_AT = 51,
    BASE_SEQUENCE_AT = 53,
    COUNT_AT = 57,
};

static bool is_possible(const kt_batch *batch)
{
    return batch->magic == KT_BATCH_MAGIC && batch->size >= KT_BATCH_HEADER_SIZE &&
           batch->size <= INT32_MAX && kt_batch_codec(batch) <= KT_CODEC_ZSTD &&
           batch->last_offset_delta >= 0 && batch->base_offset >= 0 &&
           batch->base_offset < INT64_MAX - batch->last_offset_delta && batch->count >= 0 &&
           batch->count - 1 <= batch->last_offset_delta;
}

bool kt_batch_parse(const void *data, kt_batch *batch)
{
    const uint8_t *at = data;
    *batch = (kt_batch){
        .base_offset = (int64_t)kt_load_be64(at + BASE_OFFSET_AT),
        .size = (size_t)kt_load_be32(at + LENGTH_AT) + KT_BATCH_PREFIX_SIZE,
        .leader_epoch = (int32_t)kt_load_be32(at + LEADER_EPOCH_AT),
        .magic = (int8_t)at[KT_BATCH_MAGIC_AT],
        .crc = kt_load_be32(at + CRC_AT),
        .attributes = kt_load_be16(at + ATTRIBUTES_AT),
        .last_offset_delta = (int32_t)kt_load_be32(at + LAST_OFFSET_DELTA_AT),
        .base_timestamp = (int64_t)kt_load_be64(at + BASE_TIMESTAMP_AT),
        .max_timestamp = (int64_t)kt_load_be64(at + MAX_TIMESTAMP_AT),
        .producer_id = (int64_t)kt_load_be64(at + PRODUCER_ID_AT),
        .producer_epoch = (int16_t)kt_load_be16(at + PRODUCER_EPOCH_AT),
        .base_sequence = (int32_t)kt_load_be32(at + BASE_SEQUENCE_AT),
        .count = (int32_t)kt_load_be32(at + COUNT_AT),
    };
    return is_possible(batch);
}

uint32_t kt_batch_checksum(const void *data, size_t size)
{
    return kt_crc32c(0, (const uint8_t *)data + KT_BATCH_CRC_FROM, size - KT_BATCH_CRC_FROM);
}

void kt_batch_stamp(void *data, int64_t base_offset, int32_t leader_epoch)
{
    uint8_t *at = data;
    kt_store_be64(at + BASE_OFFSET_AT, (uint64_t)base_offset);
    kt_store_be32(at + LEADER_EPOCH_AT, (uint32_t)leader_epoch);
}

uint32_t kt_batch_write_header(kt_batch *batch, void *header)
{
    uint8_t *at = header;
    kt_batch_stamp(at, batch->base_offset, batch->leader_epoch);
    kt_store_be32(at + LENGTH_AT, (uint32_t)(batch->size - KT_BATCH_PREFIX_SIZE));
    batch->magic = KT_BATCH_MAGIC;
    at[KT_BATCH_MAGIC_AT] = KT_BATCH_MAGIC;
    kt_store_be16(at + ATTRIBUTES_AT, batch->attributes);
    kt_store_be32(at + LAST_OFFSET_DELTA_AT, (uint32_t)batch->last_offset_delta);
    kt_store_be64(at + BASE_TIMESTAMP_AT, (uint64_t)batch->base_timestamp);
    kt_store_be64(at + MAX_TIMESTAMP_AT, (uint64_t)batch->max_timestamp);
    kt_store_be64(at + PRODUCER_ID_AT, (uint64_t)batch->producer_id);
    kt_store_be16(at + PRODUCER_EPOCH_AT, (uint16_t)batch->producer_epoch);
    kt_store_be32(at + BASE_SEQUENCE_AT, (uint32_t)batch->base_sequence);
    kt_store_be32(at + COUNT_AT, (uint32_t)batch->count);
    return kt_batch_checksum(at, KT_BATCH_HEADER_SIZE);
}

void kt_batch_write_crc(void *header, uint32_t crc)
{
    kt_store_be32((uint8_t *)header + CRC_AT, crc);
}

void kt_batch_seal(kt_batch *batch, void *data)
{
    batch->crc =
        kt_crc32c(kt_batch_write_header(batch, data), (uint8_t *)data + KT_BATCH_HEADER_SIZE,
                  batch->size - KT_BATCH_HEADER_SIZE);
    kt_batch_write_crc(data, batch->crc);
}
