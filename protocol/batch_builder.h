/* Writing a record batch. */
#pragma once

#include "protocol/record.h"

/* Starts zeroed, and keeps its memory from one batch to the next. */
typedef struct {
    kt_batch batch;
    kt_buffer records;
} kt_batch_builder;

/* The header of a batch at `base_offset` with no producer and no compression. */
static inline kt_batch kt_batch_plain(int64_t base_offset)
{
    return (kt_batch){.base_offset = base_offset,
                      .producer_id = KT_NO_PRODUCER_ID,
                      .producer_epoch = -1,
                      .base_sequence = -1};
}

/*
 * Begins a batch with the base offset, leader epoch, attributes (so the codec) and producer of
 * `like`. Its last_offset_delta is a minimum. Timestamps come from the records, except for the one
 * that KT_BATCH_APPEND_TIME or KT_BATCH_DELETE_HORIZON fixes.
 */
void kt_batch_begin(kt_batch_builder *builder, const kt_batch *like);

/* Offsets are absolute and must rise. Running out of memory shows in kt_batch_finish. */
void kt_batch_add(kt_batch_builder *builder, const kt_batch_record *record);

/* Appends the batch, which may have no records, to `out`. builder->batch is then its header. */
kt_status kt_batch_finish(kt_batch_builder *builder, kt_codecs *codecs, kt_buffer *out,
                          kt_error *err);

void kt_batch_builder_free(kt_batch_builder *builder);
