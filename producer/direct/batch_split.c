/* Halving a batch that a broker found too large. */
#include "base/error.h"
#include "producer/direct/batch_fill.h"

typedef struct {
    int64_t time_delta;
    const uint8_t *fields; /* the key, the value and the headers */
    size_t len;
} encoded_record;

/* These bytes are our own, so the reads cannot fail. */
static encoded_record take_record(const uint8_t **at, const uint8_t *end)
{
    encoded_record record = {0};
    int64_t length = 0, index;
    kt_varlong_read(at, end, &length);
    record.fields = *at + 1; /* past the attributes */
    *at += length;
    kt_varlong_read(&record.fields, end, &record.time_delta);
    kt_varlong_read(&record.fields, end, &index);
    record.len = (size_t)(*at - record.fields);
    return record;
}

/* By bytes rather than by count, so that one large record is soon alone. */
static bool distribute(const kt_batch_body *whole, const uint8_t *records, kt_pool *pool,
                       kt_batch_body *halves[2])
{
    const uint8_t *at = records, *end = records + whole->size - KT_BATCH_HEADER_SIZE;
    const uint8_t *middle = records + (end - records) / 2;
    const kt_ticket unheard = {0};
    kt_note_reader notes = kt_body_notes(whole);
    kt_ticket ticket;
    const kt_note *note = kt_note_next(&notes, &ticket);
    for (int32_t index = 0; index < whole->batch.count; index++) {
        encoded_record record = take_record(&at, end);
        bool heard = note && kt_note_index(note) == index;
        if (kt_body_add_encoded(halves[index > 0 && at > middle], pool, heard ? &ticket : &unheard,
                                whole->base_timestamp + record.time_delta, record.fields,
                                record.len) != KT_FILL_DONE)
            return false;
        if (heard)
            note = kt_note_next(&notes, &ticket);
    }
    return true;
}

/* Each half holds some of each generation, so a flush waits for both, whichever ends first. */
static void share_charges(const kt_batch_body *whole, kt_batch_body *halves[2])
{
    for (size_t i = 0; i < KT_COUNT(whole->unheard.bytes); i++) {
        halves[0]->unheard.bytes[i] = whole->unheard.bytes[i] / 2;
        halves[1]->unheard.bytes[i] = whole->unheard.bytes[i] - halves[0]->unheard.bytes[i];
    }
}

kt_direct_batch *kt_direct_batch_split(kt_direct_batch *batch, kt_pool *pool)
{
    const kt_batch_body *whole = kt_body_of(batch);
    kt_batch_body like = *whole;
    like.limit = UINT32_MAX;
    like.expected = kt_body_used(whole) / 2;
    kt_batch_body *halves[2] = {kt_body_new(pool, &like), kt_body_new(pool, &like)};

    kt_workbench *bench = kt_pool_workbench(pool);
    const uint8_t *records = kt_body_records(whole, &bench->plain);
    bool done = halves[0] && halves[1] && records && distribute(whole, records, pool, halves);
    kt_workbench_clear(bench);
    if (!done) {
        for (size_t i = 0; i < KT_COUNT(halves); i++)
            if (halves[i])
                kt_direct_batch_release(&halves[i]->batch, pool);
        return NULL;
    }
    share_charges(whole, halves);
    halves[0]->batch.next = &halves[1]->batch;
    kt_direct_batch_release(batch, pool);
    return &halves[0]->batch;
}
