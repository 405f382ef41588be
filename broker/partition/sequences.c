#include "broker/partition/sequences.h"

#include "base/error.h"
#include "base/search.h"

#include <stdlib.h>
#include <string.h>

static bool has_lower_id(const void *item, const void *key)
{
    return ((const kt_known_producer *)item)->id < *(const int64_t *)key;
}

/* The index of the first producer whose id is not below `id`. */
static size_t lower_bound(const kt_sequences *sequences, int64_t id)
{
    return kt_lower_bound(&id, sequences->producers, sequences->count, sizeof *sequences->producers,
                          has_lower_id);
}

static kt_known_producer *find(const kt_sequences *sequences, int64_t id)
{
    size_t at = lower_bound(sequences, id);
    return at < sequences->count && sequences->producers[at].id == id ? &sequences->producers[at]
                                                                      : NULL;
}

const kt_known_producer *kt_sequences_find(const kt_sequences *sequences, int64_t id)
{
    return find(sequences, id);
}

int32_t kt_sequences_expected(const kt_known_producer *producer)
{
    const kt_sequenced_batch *last = &producer->batches[0];
    return (int32_t)(((int64_t)last->first_sequence + last->last_offset_delta + 1) & INT32_MAX);
}

/* Its place in the window, or batch_count. */
static size_t place_of(const kt_known_producer *producer, const kt_sequenced_batch *batch)
{
    size_t i = 0;
    while (i < producer->batch_count &&
           (producer->batches[i].first_sequence != batch->first_sequence ||
            producer->batches[i].last_offset_delta != batch->last_offset_delta))
        i++;
    return i;
}

kt_sequence_verdict kt_sequences_check(const kt_sequences *sequences, int64_t id, int16_t epoch,
                                       kt_sequenced_batch *batch)
{
    const kt_known_producer *producer = find(sequences, id);
    if (!producer) /* it may have expired, so any sequence is plausible */
        return KT_SEQUENCE_NEXT;
    if (epoch < producer->epoch)
        return KT_SEQUENCE_OLD_EPOCH;
    if (epoch > producer->epoch)
        return batch->first_sequence == 0 ? KT_SEQUENCE_NEXT : KT_SEQUENCE_OUT_OF_ORDER;

    size_t place = place_of(producer, batch);
    if (place < producer->batch_count) {
        *batch = producer->batches[place];
        return KT_SEQUENCE_DUPLICATE;
    }
    return batch->first_sequence == kt_sequences_expected(producer) ? KT_SEQUENCE_NEXT
                                                                    : KT_SEQUENCE_OUT_OF_ORDER;
}

static bool is_full(const kt_sequences *sequences)
{
    return sequences->count >= KT_PRODUCERS_PER_PARTITION ||
           (sequences->count >= KT_PRODUCERS_ALWAYS_ALLOWED &&
            *sequences->population >= KT_PRODUCERS_PER_BROKER);
}

static bool resize(kt_sequences *sequences, size_t capacity)
{
    kt_known_producer *moved = reallocarray(sequences->producers, capacity, sizeof *moved);
    if (!moved)
        return false;
    sequences->producers = moved;
    sequences->capacity = capacity;
    return true;
}

/* Grows from a single entry: most of 10,000 partitions have just one producer. */
bool kt_sequences_reserve(kt_sequences *sequences, int64_t id)
{
    if (sequences->count < sequences->capacity || is_full(sequences) || find(sequences, id))
        return true;
    return resize(sequences, sequences->count + sequences->count / 2 + 1);
}

static void set_count(kt_sequences *sequences, size_t count)
{
    *sequences->population = *sequences->population - sequences->count + count;
    sequences->count = count;
}

/* Offsets give the order of activity exactly, which the clock does not. */
static void evict_longest_idle(kt_sequences *sequences)
{
    kt_known_producer *end = sequences->producers + sequences->count;
    kt_known_producer *idlest = sequences->producers;
    for (kt_known_producer *producer = idlest + 1; producer < end; producer++)
        if (producer->batches[0].base_offset < idlest->batches[0].base_offset)
            idlest = producer;
    memmove(idlest, idlest + 1, (size_t)(end - idlest - 1) * sizeof *idlest);
    set_count(sequences, sequences->count - 1);
}

static kt_known_producer *insert(kt_sequences *sequences, int64_t id)
{
    if (is_full(sequences))
        evict_longest_idle(sequences);
    size_t at = lower_bound(sequences, id);
    kt_known_producer *producer = &sequences->producers[at];
    memmove(producer + 1, producer, (sequences->count - at) * sizeof *producer);
    *producer = (kt_known_producer){.id = id};
    set_count(sequences, sequences->count + 1);
    return producer;
}

void kt_sequences_record(kt_sequences *sequences, int64_t id, int16_t epoch,
                         const kt_sequenced_batch *batch, int64_t now_ms)
{
    kt_known_producer *producer = find(sequences, id);
    if (!producer)
        producer = insert(sequences, id);
    if (producer->epoch != epoch)
        producer->batch_count = 0;
    producer->epoch = epoch;
    producer->seen_ms = now_ms;

    size_t place = place_of(producer, batch);
    if (place < producer->batch_count) {
        producer->batches[place] = *batch;
        return;
    }
    memmove(producer->batches + 1, producer->batches, (KT_SEQUENCE_WINDOW - 1) * sizeof *batch);
    producer->batches[0] = *batch;
    if (producer->batch_count < KT_SEQUENCE_WINDOW)
        producer->batch_count++;
}

void kt_sequences_expect(kt_sequences *sequences, int64_t id, int16_t epoch,
                         const kt_sequenced_batch *refused, int64_t now_ms)
{
    if (find(sequences, id) || !kt_sequences_reserve(sequences, id))
        return;
    kt_known_producer *producer = insert(sequences, id);
    producer->epoch = epoch;
    producer->seen_ms = now_ms;
    producer->batches[0] = *refused;
    producer->batches[0].last_offset_delta = -1;
}

static void shrink_to(kt_sequences *sequences, size_t count)
{
    set_count(sequences, count);
    if (count == 0)
        kt_sequences_clear(sequences);
    else if (count < sequences->capacity / 4)
        resize(sequences, count); /* failing only keeps the larger block */
}

bool kt_sequences_expire(kt_sequences *sequences, int64_t seen_before_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < sequences->count; i++)
        if (sequences->producers[i].seen_ms >= seen_before_ms)
            sequences->producers[kept++] = sequences->producers[i];
    bool changed = kept < sequences->count;
    shrink_to(sequences, kept);
    return changed;
}

bool kt_sequences_forget_from(kt_sequences *sequences, int64_t offset)
{
    size_t kept = 0;
    for (size_t i = 0; i < sequences->count; i++) {
        const kt_sequenced_batch *last = &sequences->producers[i].batches[0];
        if (last->base_offset + last->last_offset_delta < offset)
            sequences->producers[kept++] = sequences->producers[i];
    }
    bool changed = kept < sequences->count;
    shrink_to(sequences, kept);
    return changed;
}

void kt_sequences_encode(const kt_sequences *sequences, kt_writer *out)
{
    size_t count = 0;
    for (size_t i = 0; i < sequences->count; i++)
        count += sequences->producers[i].batch_count > 0;
    kt_write_count(out, count);
    for (size_t i = 0; i < sequences->count; i++) {
        const kt_known_producer *producer = &sequences->producers[i];
        if (producer->batch_count == 0)
            continue;
        kt_write_i64(out, producer->id);
        kt_write_i16(out, producer->epoch);
        kt_write_i64(out, producer->seen_ms);
        kt_write_i8(out, (int8_t)producer->batch_count);
        for (size_t j = 0; j < producer->batch_count; j++) {
            kt_write_i32(out, producer->batches[j].first_sequence);
            kt_write_i32(out, producer->batches[j].last_offset_delta);
            kt_write_i64(out, producer->batches[j].base_offset);
            kt_write_i64(out, producer->batches[j].max_timestamp);
        }
    }
}

static void decode_batch(kt_reader *in, kt_sequenced_batch *batch)
{
    batch->first_sequence = kt_read_i32(in, "sequence");
    batch->last_offset_delta = kt_read_i32(in, "offset delta");
    batch->base_offset = kt_read_i64(in, "offset");
    batch->max_timestamp = kt_read_i64(in, "timestamp");
    if (batch->first_sequence < 0 || batch->last_offset_delta < 0 || batch->base_offset < 0 ||
        batch->base_offset > INT64_MAX - batch->last_offset_delta)
        kt_reader_fail(in, "a batch", "is out of range");
}

static void decode_producer(kt_reader *in, int64_t previous_id, kt_known_producer *producer)
{
    *producer = (kt_known_producer){.id = kt_read_i64(in, "producer id")};
    producer->epoch = kt_read_i16(in, "epoch");
    producer->seen_ms = kt_read_i64(in, "time");
    producer->batch_count = (uint8_t)kt_read_i8(in, "batch count");
    if (producer->id <= previous_id)
        kt_reader_fail(in, "producer id", "is out of order");
    if (producer->batch_count < 1 || producer->batch_count > KT_SEQUENCE_WINDOW)
        kt_reader_fail(in, "batch count", "is out of range");
    for (size_t i = 0; i < producer->batch_count && !in->failed; i++)
        decode_batch(in, &producer->batches[i]);
}

kt_status kt_sequences_decode(kt_sequences *sequences, kt_reader *in, kt_error *err)
{
    enum {
        SMALLEST_ENTRY = 19 + 24
    };
    size_t count = kt_read_count(in, SMALLEST_ENTRY, "producer count");
    if (count > 0 && !resize(sequences, count))
        return kt_fail_nomem(err);
    for (size_t i = 0; i < count && !in->failed; i++)
        decode_producer(in, i ? sequences->producers[i - 1].id : -1, &sequences->producers[i]);
    shrink_to(sequences, in->failed ? 0 : count);
    return kt_reader_check(in, err);
}

void kt_sequences_clear(kt_sequences *sequences)
{
    set_count(sequences, 0);
    free(sequences->producers);
    sequences->producers = NULL;
    sequences->capacity = 0;
}
