/* Reading the records of a batch. Nothing is copied, and no input is trusted. */
#pragma once

#include "protocol/batch.h"

/* A key, a value or a header's part. `data` is NULL, and `len` 0, for null. */
typedef struct {
    const uint8_t *data;
    size_t len;
} kt_record_bytes;

typedef struct {
    int64_t offset;
    int64_t timestamp; /* the batch's, if that has KT_BATCH_APPEND_TIME */
    kt_record_bytes key;
    kt_record_bytes value;
    int32_t header_count;
    kt_record_bytes headers; /* still encoded: see kt_record_next_header */
} kt_batch_record;

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    int32_t left;
    kt_batch batch;
    const char *failed; /* why reading stopped early, or NULL */
} kt_record_reader;

/*
 * Starts on the whole batch at `data`, whose header is `batch`. Records point into `data` or, if it
 * is compressed, into `codecs` until their next decompression. Fails as kt_decompress does.
 */
kt_status kt_record_reader_open(kt_record_reader *reader, kt_codecs *codecs, const kt_batch *batch,
                                const void *data, kt_error *err);

/* False at the end, and for malformed records: check `failed` afterwards. */
bool kt_record_next(kt_record_reader *reader, kt_batch_record *record);

/* KT_ECORRUPT, with the reason, if the reader has failed. */
kt_status kt_record_reader_status(const kt_record_reader *reader, kt_error *err);

/* Takes the first header off `headers`, a copy of a record's. False when none is left. */
bool kt_record_next_header(kt_record_bytes *headers, kt_record_bytes *name, kt_record_bytes *value);

typedef struct {
    int64_t offset; /* -1 if there is no such record */
    int64_t timestamp;
} kt_timed_offset;
