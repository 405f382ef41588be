/* Dropping records from a batch, as compaction does. */
#pragma once

#include "protocol/batch_builder.h"

typedef struct {
    /* May be asked about a record twice, and must then answer the same. */
    bool (*keep)(void *context, const kt_batch_record *record);
    void *context;
    int64_t now_ms;         /* tombstones whose horizon has come are dropped */
    int64_t delete_horizon; /* for a batch that keeps a tombstone and has no horizon yet */
    /*
     * A tombstone may expire only once its key's older records are gone. Batches that reach this
     * offset, up to which `keep` knows the newest records, are given no horizon.
     */
    int64_t known_below;

    /* Working memory: starts zeroed. */
    kt_codecs codecs;
    kt_batch_builder builder;
    kt_buffer rewritten;
} kt_batch_filter;

/*
 * Replaces `*batch` and `*data` with what is left of them, valid until the next call; if that is
 * everything, they stay as they are. Offset range, producer and codec are kept, even with a count
 * of 0. KT_ECORRUPT or KT_ETOOLARGE if the records cannot be read, or written again.
 */
kt_status kt_batch_filter_apply(kt_batch_filter *filter, kt_batch *batch, const void **data,
                                kt_error *err);

void kt_batch_filter_free(kt_batch_filter *filter);
