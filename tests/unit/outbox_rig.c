#include "outbox_rig.h"

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct {
    kt_direct_batch batch;
    wire_batch wire;
    bool sealed;
} weightless;

outbox_rig rig;
static batch_report reports[RIG_MAX_REPORTS];

static kt_direct_batch *make_batch(int64_t first, int32_t count, int64_t created_at)
{
    weightless *made = calloc(1, sizeof *made);
    assert_non_null(made);
    made->batch = (kt_direct_batch){.count = count, .created_at = created_at};
    made->wire.records = (record_range){first, count};
    return &made->batch;
}

bool kt_lane_peek(kt_lane *lane, kt_lane_head *head)
{
    (void)lane;
    if (rig.queued)
        *head = (kt_lane_head){.created_at = rig.queued->created_at,
                               .size = kt_direct_batch_size(rig.queued),
                               .full = rig.queued->next != NULL};
    return rig.queued != NULL;
}

kt_direct_batch *kt_lane_take(kt_lane *lane)
{
    (void)lane;
    kt_direct_batch *batch = rig.queued;
    if (batch)
        rig.queued = batch->next;
    return batch;
}

bool kt_direct_batch_seal(kt_direct_batch *batch, kt_pool *pool)
{
    (void)pool;
    assert_false(batch->in_flight);
    if (rig.out_of_memory)
        return false;
    weightless *own = (weightless *)batch;
    own->wire.producer_id = batch->producer_id;
    own->wire.epoch = batch->producer_epoch;
    own->wire.sequence = batch->base_sequence;
    own->sealed = true;
    return true;
}

size_t kt_direct_batch_size(const kt_direct_batch *batch)
{
    return (size_t)batch->count;
}

kt_direct_batch *kt_direct_batch_split(kt_direct_batch *batch, kt_pool *pool)
{
    assert_true(batch->count > 1);
    if (rig.out_of_memory)
        return NULL;
    int64_t first = ((weightless *)batch)->wire.records.first;
    int32_t half = batch->count / 2;
    kt_direct_batch *front = make_batch(first, half, batch->created_at);
    front->next = make_batch(first + half, batch->count - half, batch->created_at);
    kt_direct_batch_release(batch, pool);
    rig.splits++;
    return front;
}

void kt_direct_batch_report(kt_direct_batch *batch, const kt_batch_verdict *verdict,
                            const kt_engine_host *host)
{
    (void)host;
    record_range records = ((weightless *)batch)->wire.records;
    assert_int_equal(records.first, rig.records_reported);
    assert_true(rig.report_count < RIG_MAX_REPORTS);
    assert_int_equal(verdict->status == KT_OK, verdict->message == NULL);
    rig.records_reported += records.count;

    batch_report *report = &reports[rig.report_count++];
    *report = (batch_report){
        .records = records, .outcome = verdict->outcome, .offset = verdict->base_offset};
    if (verdict->status == KT_OK)
        return;
    const char *own = verdict->message_of(verdict->context, records.count - 1);
    kt_fail(&report->error, verdict->status, "%s", verdict->message);
    kt_fail(&report->last_record_error, verdict->status, "%s", own ? own : verdict->message);
}

void kt_direct_batch_release(kt_direct_batch *batch, kt_pool *pool)
{
    (void)pool;
    assert_false(batch->in_flight);
    free(batch);
}

static void settle(void *owner)
{
    (void)owner;
    rig.settled_count = rig.report_count;
}

static void ignore(void *owner)
{
    (void)owner;
}

static bool know_no_cause(void *context, const kt_route *route, int32_t partition, kt_error *cause)
{
    (void)context, (void)route, (void)partition, (void)cause;
    return false;
}

void rig_open(void)
{
    static const kt_route route = {.name = "orders"};
    rig = (outbox_rig){
        .settings = {.retry_backoff_ms = 100,
                     .retry_backoff_max_ms = 1000,
                     .producer = {.acks = -1,
                                  .idempotent = true,
                                  .retries = INT32_MAX,
                                  .max_in_flight = 5,
                                  .linger_ms = 5,
                                  .delivery_timeout_ms = 120000}},
        .rules = {.settings = &rig.settings,
                  .host = {.settle = settle, .metadata_suspect = ignore},
                  .explain = know_no_cause,
                  .producer_id = 1000},
        .lane = {.route = &route, .partition = 3},
        .now = 1,
        .reports = reports,
    };
    rig.outbox = kt_outbox_new(&rig.rules, &rig.lane);
    assert_non_null(rig.outbox);
}

void rig_close(void)
{
    assert_true(kt_outbox_is_idle(rig.outbox));
    assert_int_equal(rig.records_reported, rig.records_sent);
    assert_int_equal(rig.settled_count, rig.report_count);
    kt_outbox_free(rig.outbox);
}

void rig_send(int32_t count)
{
    kt_direct_batch **link = &rig.queued;
    while (*link)
        link = &(*link)->next;
    *link = make_batch(rig.records_sent, count, rig.now);
    rig.records_sent += count;
}

wire_batch rig_wire(const kt_direct_batch *batch)
{
    const weightless *own = (const weightless *)batch;
    assert_true(own->sealed);
    return own->wire;
}
