/*
 * A pass first maps the keys of the dirty segments, then rewrites the log from its start, one
 * group of neighbours a step. What keeps it safe, wherever it stops:
 *
 * - A record is dropped only for a newer one that is already on disk: only synced segments are
 *   mapped.
 * - Groups are swapped in oldest first, and the pass ends at the first that fails. So a tombstone
 *   gets its horizon, and may later go, only when no older record of its key is left.
 * - A full map shortens the pass. Records from there on are kept, and stay dirty.
 */
#include "storage/compact.h"

#include "base/clock.h"
#include "base/error.h"
#include "protocol/batch_filter.h"
#include "storage/compact_plan.h"
#include "storage/offset_map.h"
#include "storage/rewrite.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define DEFAULT_MAP_BYTES ((size_t)32 << 20)
#define MAX_MAP_BYTES ((size_t)1 << 30)
#define STEP_SEGMENTS 32

struct kt_compaction {
    /* The owner's. */
    kt_seglog *log;
    kt_compaction_state *state;
    atomic_bool cancelled;

    /* The rest passes between the owner and the thread that runs a step. */
    kt_compaction_rules rules;
    int64_t *producer_offsets; /* sorted */
    kt_offset_map map;
    uint64_t seed;
    kt_batch_filter filter;
    int64_t dirty_from;
    int64_t limit; /* where the pass ends */
    int64_t next_horizon;
    int64_t keyless;
    bool mapped;
    bool complete;
    kt_status status;
    kt_error error;

    /* The step. It has a draft once the keys are mapped. */
    kt_segment_source *sources[STEP_SEGMENTS];
    size_t source_count;
    kt_segment_draft *draft;
    int64_t step_end;
    bool changed;
    uint8_t emptied[KT_BATCH_HEADER_SIZE]; /* the latest batch, if nothing was left of it */
    bool has_emptied;
};

static int compare_offsets(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Running a step */

static kt_status map_batch(kt_compaction *pass, kt_batch batch, const void *data, kt_error *err)
{
    if (kt_batch_last_offset(&batch) < pass->dirty_from)
        return KT_OK;
    kt_record_reader reader;
    kt_status rc = kt_record_reader_open(&reader, &pass->filter.codecs, &batch, data, err);
    for (kt_batch_record record; rc == KT_OK && kt_record_next(&reader, &record);) {
        if (record.offset < pass->dirty_from)
            continue;
        if (!record.key.data) {
            pass->keyless++;
            continue;
        }
        uint32_t hash = kt_offset_map_hash(pass->seed, record.key.data, record.key.len);
        rc = kt_offset_map_put(&pass->map, hash, record.key.data, record.key.len, record.offset);
        if (rc == KT_ENOMEM)
            return kt_fail_nomem(err);
        if (rc == KT_EFULL)
            pass->limit = record.offset;
    }
    return rc == KT_OK ? kt_record_reader_status(&reader, err) : rc;
}

static bool is_newest(void *context, const kt_batch_record *record)
{
    const kt_compaction *pass = context;
    if (record->offset >= pass->limit)
        return true;
    if (!record->key.data)
        return false;
    uint32_t hash = kt_offset_map_hash(pass->seed, record->key.data, record->key.len);
    return record->offset >= kt_offset_map_get(&pass->map, hash, record->key.data, record->key.len);
}

static bool ends_a_producer(const kt_compaction *pass, const kt_batch *batch)
{
    int64_t offset = kt_batch_last_offset(batch);
    return pass->producer_offsets &&
           bsearch(&offset, pass->producer_offsets, pass->rules.producer_count, sizeof offset,
                   compare_offsets);
}

static kt_status clean_batch(kt_compaction *pass, kt_batch batch, const void *data, kt_error *err)
{
    const void *left = data;
    kt_status rc = kt_batch_filter_apply(&pass->filter, &batch, &left, err);
    if (rc != KT_OK)
        return rc;
    pass->changed |= left != data || pass->has_emptied;
    pass->has_emptied = batch.count == 0 && !ends_a_producer(pass, &batch);
    if (pass->has_emptied) {
        batch.size = sizeof pass->emptied;
        kt_batch_seal(&batch, pass->emptied);
        return KT_OK;
    }
    if ((batch.attributes & KT_BATCH_DELETE_HORIZON) && batch.base_timestamp < pass->next_horizon)
        pass->next_horizon = batch.base_timestamp;
    return kt_segment_draft_append(pass->draft, left, batch.size, err);
}

static kt_status read_source(kt_compaction *pass, kt_segment_source *source, kt_error *err)
{
    while (!pass->cancelled) {
        const uint8_t *data;
        size_t size;
        kt_status rc = kt_segment_source_next(source, &data, &size, err);
        if (rc != KT_OK || !data)
            return rc;
        kt_batch batch;
        kt_batch_parse(data, &batch); /* the source has checked it */
        rc = pass->mapped ? clean_batch(pass, batch, data, err) : map_batch(pass, batch, data, err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "batch at offset %" PRId64, batch.base_offset);
    }
    return KT_ECLOSED;
}

static kt_status seal_draft(kt_compaction *pass, kt_error *err)
{
    kt_status rc = KT_OK;
    /* The pass's final batch stays even when empty, or consumers would never get past it. */
    if (pass->has_emptied && pass->step_end >= pass->limit)
        rc = kt_segment_draft_append(pass->draft, pass->emptied, sizeof pass->emptied, err);
    else
        pass->changed |= pass->has_emptied;
    return rc == KT_OK && pass->changed ? kt_segment_draft_seal(pass->draft, err) : rc;
}

void kt_compaction_run(kt_compaction *pass)
{
    if (pass->complete)
        return;
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < pass->source_count; i++)
        rc = read_source(pass, pass->sources[i], &pass->error);
    if (pass->mapped)
        pass->status = rc == KT_OK ? seal_draft(pass, &pass->error) : rc;
    else /* a full map has moved the limit to where it filled */
        pass->status = rc == KT_EFULL ? KT_OK : rc;
}

/* Between the steps */

static void close_step(kt_compaction *pass)
{
    kt_segment_draft_close(pass->draft);
    pass->draft = NULL;
    while (pass->source_count > 0)
        kt_segment_source_close(pass->sources[--pass->source_count]);
}

/* How many segments from `first` the next step takes. */
static size_t step_length(const kt_compaction *pass, size_t first)
{
    int64_t bytes = 0, base = 0;
    size_t count = 0;
    for (; count < STEP_SEGMENTS && first + count < kt_seglog_segment_count(pass->log); count++) {
        kt_segment_info segment = kt_seglog_segment(pass->log, first + count);
        if (count == 0)
            base = segment.base_offset;
        bytes += segment.size;
        bool fits = bytes <= pass->rules.segment_bytes && segment.end_offset - base <= INT32_MAX;
        if (segment.base_offset >= pass->limit || (pass->mapped && count > 0 && !fits))
            break;
    }
    return count;
}

/* Opens the segments from `offset` on, by offset since retention may have taken some meanwhile. */
static kt_status open_step(kt_compaction *pass, int64_t offset, kt_error *err)
{
    size_t first = 0;
    while (first < kt_seglog_segment_count(pass->log) &&
           kt_seglog_segment(pass->log, first).end_offset <= offset)
        first++;
    size_t count = offset < pass->limit ? step_length(pass, first) : 0;
    if (count == 0)
        return KT_OK;

    pass->step_end = kt_seglog_segment(pass->log, first + count - 1).end_offset;
    pass->changed = count > 1;
    pass->has_emptied = false;
    for (size_t i = 0; i < count; i++) {
        kt_status rc = kt_segment_source_open(pass->log, first + i, &pass->sources[i], err);
        if (rc != KT_OK)
            return rc;
        pass->source_count++;
    }
    return pass->mapped ? kt_segment_draft_open(pass->log, first, count, &pass->draft, err) : KT_OK;
}

static kt_status next_step(kt_compaction *pass, int64_t offset, kt_error *err)
{
    kt_status rc = open_step(pass, offset, err);
    if (rc == KT_OK && pass->source_count == 0 && !pass->mapped) {
        pass->mapped = true;
        pass->filter.known_below = pass->limit;
        rc = open_step(pass, 0, err);
    }
    pass->complete = rc == KT_OK && pass->source_count == 0;
    return rc;
}

bool kt_compaction_advance(kt_compaction *pass)
{
    if (pass->cancelled || pass->status != KT_OK)
        return false;
    int64_t offset = pass->step_end;
    kt_status rc = KT_OK;
    if (pass->draft && pass->changed)
        rc = kt_segment_draft_commit(pass->draft, &pass->error);
    close_step(pass);
    if (rc == KT_ESTATE) { /* retention took part of the group, and all before it: redo the rest */
        rc = KT_OK;
        offset = 0;
    }
    pass->status = rc == KT_OK ? next_step(pass, offset, &pass->error) : rc;
    return pass->status == KT_OK && !pass->complete;
}

/* Beginning and end */

static void free_pass(kt_compaction *pass)
{
    close_step(pass);
    kt_offset_map_free(&pass->map);
    kt_batch_filter_free(&pass->filter);
    free(pass->producer_offsets);
    free(pass);
}

static kt_status take_rules(kt_compaction *pass, const kt_compaction_rules *rules, kt_error *err)
{
    pass->rules = *rules;
    size_t map_bytes = rules->map_bytes ? rules->map_bytes : DEFAULT_MAP_BYTES;
    pass->map.max_bytes = map_bytes < MAX_MAP_BYTES ? map_bytes : MAX_MAP_BYTES;
    if (getrandom(&pass->seed, sizeof pass->seed, GRND_NONBLOCK) != sizeof pass->seed)
        pass->seed = (uint64_t)kt_now_ns();

    pass->filter = (kt_batch_filter){.keep = is_newest, .context = pass, .now_ms = rules->now_ms};
    if (__builtin_add_overflow(rules->now_ms, rules->delete_retention_ms,
                               &pass->filter.delete_horizon))
        pass->filter.delete_horizon = INT64_MAX;

    if (rules->producer_count == 0)
        return KT_OK;
    if (!(pass->producer_offsets = calloc(rules->producer_count, sizeof(int64_t))))
        return kt_fail_nomem(err);
    memcpy(pass->producer_offsets, rules->producer_offsets,
           rules->producer_count * sizeof(int64_t));
    qsort(pass->producer_offsets, rules->producer_count, sizeof(int64_t), compare_offsets);
    return KT_OK;
}

kt_status kt_compaction_begin(kt_seglog *log, kt_compaction_state *state,
                              const kt_compaction_rules *rules, kt_compaction **out, kt_error *err)
{
    *out = NULL;
    int64_t limit;
    kt_status rc = kt_compaction_plan(log, state, rules, &limit, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "cannot compact %s", kt_seglog_dir(log));
    if (limit < 0)
        return KT_OK;

    kt_compaction *pass = calloc(1, sizeof *pass);
    if (!pass)
        return kt_fail_nomem(err);
    pass->log = log;
    pass->state = state;
    pass->dirty_from = state->clean_below;
    pass->limit = limit;
    pass->next_horizon = INT64_MAX;
    if ((rc = take_rules(pass, rules, err)) == KT_OK)
        rc = next_step(pass, pass->dirty_from, err);
    if (rc != KT_OK) {
        free_pass(pass);
        return kt_wrap(err, rc, "cannot compact %s", kt_seglog_dir(log));
    }
    *out = pass;
    return KT_OK;
}

void kt_compaction_cancel(kt_compaction *pass)
{
    pass->cancelled = true;
}

static kt_status record_progress(const kt_compaction *pass, kt_error *err)
{
    if (pass->keyless > 0)
        kt_log(kt_storage_logger(kt_seglog_storage(pass->log)), KT_LOG_WARNING,
               "%s: compaction dropped %" PRId64 " records that have no key",
               kt_seglog_dir(pass->log), pass->keyless);
    pass->state->clean_below = pass->limit;
    pass->state->next_horizon = pass->next_horizon;
    return kt_compaction_state_save(pass->log, pass->state, err);
}

kt_status kt_compaction_finish(kt_compaction *pass, kt_error *err)
{
    kt_status rc = pass->cancelled ? KT_OK : pass->status;
    if (rc != KT_OK)
        kt_fail(err, rc, "cannot compact %s: %s", kt_seglog_dir(pass->log), pass->error.message);
    else if (pass->complete && !pass->cancelled)
        rc = record_progress(pass, err);
    free_pass(pass);
    return rc;
}
