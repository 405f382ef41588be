#include "protocol/batch_filter.h"

static bool is_tombstone(const kt_batch_record *record)
{
    return record->key.data && !record->value.data;
}

static bool keeps(const kt_batch_filter *filter, const kt_batch *batch,
                  const kt_batch_record *record)
{
    bool expired = (batch->attributes & KT_BATCH_DELETE_HORIZON) &&
                   batch->base_timestamp <= filter->now_ms && is_tombstone(record);
    return !expired && filter->keep(filter->context, record);
}

/* The header for what is left. A batch has a horizon only while it has a tombstone. */
static kt_batch filtered_header(const kt_batch_filter *filter, kt_batch batch, bool has_tombstone)
{
    if (!has_tombstone) {
        batch.attributes &= (uint16_t)~KT_BATCH_DELETE_HORIZON;
    } else if (!(batch.attributes & KT_BATCH_DELETE_HORIZON) &&
               kt_batch_last_offset(&batch) < filter->known_below) {
        batch.attributes |= KT_BATCH_DELETE_HORIZON;
        batch.base_timestamp = filter->delete_horizon;
    }
    return batch;
}

kt_status kt_batch_filter_apply(kt_batch_filter *filter, kt_batch *batch, const void **data,
                                kt_error *err)
{
    kt_record_reader start;
    kt_status rc = kt_record_reader_open(&start, &filter->codecs, batch, *data, err);
    if (rc != KT_OK)
        return rc;

    kt_record_reader reader = start;
    kt_batch_record record;
    int32_t kept = 0;
    bool has_tombstone = false;
    while (kt_record_next(&reader, &record)) {
        if (keeps(filter, batch, &record)) {
            kept++;
            has_tombstone |= is_tombstone(&record);
        }
    }
    if ((rc = kt_record_reader_status(&reader, err)) != KT_OK)
        return rc;
    kt_batch header = filtered_header(filter, *batch, has_tombstone);
    if (kept == batch->count && header.attributes == batch->attributes)
        return KT_OK;

    kt_batch_begin(&filter->builder, &header);
    for (reader = start; kept > 0 && kt_record_next(&reader, &record);)
        if (keeps(filter, batch, &record))
            kt_batch_add(&filter->builder, &record);
    /* An empty batch still tells retention, and the expiry of its producer, how old it is. */
    if (kept == 0)
        filter->builder.batch.max_timestamp = batch->max_timestamp;

    kt_buffer_clear(&filter->rewritten);
    if ((rc = kt_batch_finish(&filter->builder, &filter->codecs, &filter->rewritten, err)) != KT_OK)
        return rc;
    *batch = filter->builder.batch;
    *data = filter->rewritten.data;
    return KT_OK;
}

void kt_batch_filter_free(kt_batch_filter *filter)
{
    kt_codecs_free(&filter->codecs);
    kt_batch_builder_free(&filter->builder);
    kt_buffer_free(&filter->rewritten);
}
