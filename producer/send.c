/*
 * The way out, on the caller's thread: interceptors, size check, partition, admission, engine.
 *
 * Plain records go through in runs of one topic, which shares the fixed costs among many.
 * Application code (an interceptor, a custom partitioner) sees records one by one instead, because
 * it must not see those after a refused record: the caller will send them again.
 */
#include "base/error.h"
#include "interceptors/draft.h"
#include "producer/state.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RUN_MAX = 128
};

/* One call of a send function. */
typedef struct {
    kt_producer *producer;
    const char *records;
    size_t count;
    size_t record_size;
    kt_report_fn *on_report;
    void *context;
    bool borrow;
    bool may_wait_for_room; /* false in a callback: only its own thread can make room */
    size_t accepted;
    int32_t refused_partition;
    kt_error *err;
} sending;

static kt_status read_record(const sending *send, size_t index, kt_record *record,
                             kt_header **converted)
{
    return kt_intake_read(send->records + index * send->record_size, send->record_size, record,
                          converted, send->err);
}

static kt_status issue_ticket(const sending *send, kt_parcel *parcel)
{
    parcel->ticket.on_report = send->on_report;
    parcel->ticket.context = send->context;
    return kt_intake_weigh(&send->producer->scale, parcel, send->err);
}

static kt_status explain_no_room(const sending *send, kt_status rc)
{
    const kt_settings *settings = send->producer->settings;
    if (rc == KT_ECLOSED)
        return kt_fail(send->err, rc, "the producer is closed");
    if (!send->may_wait_for_room)
        return kt_fail(send->err, rc,
                       "buffer.memory (%" PRId64 ") is full, and a send in a callback cannot wait",
                       settings->producer.buffer_memory);
    return kt_fail(send->err, rc,
                   "buffer.memory (%" PRId64 ") stayed full for max.block.ms (%" PRId64
                   "): the cluster is not taking records as fast as they are sent",
                   settings->producer.buffer_memory, settings->producer.max_block_ms);
}

static kt_status submit(sending *send, const kt_route *route, const kt_parcel *parcels,
                        size_t count, bool borrow)
{
    kt_producer *producer = send->producer;
    size_t taken = producer->engine_type->submit(producer->engine, route, parcels, count, borrow);
    send->accepted += taken;
    if (taken == count)
        return KT_OK;
    kt_refund refund = {0};
    for (size_t i = taken; i < count; i++)
        kt_refund_add(&refund, &parcels[i].ticket);
    kt_ledger_release(&producer->ledger, &refund);
    return kt_fail_nomem(send->err);
}

/* The long way, inside the gate: it may wait for metadata and for room. */
static kt_status place_and_admit(sending *send, kt_parcel *parcels, size_t count, bool borrow)
{
    kt_producer *producer = send->producer;
    kt_patience patience = {.timeout_ms = producer->settings->producer.max_block_ms};
    const kt_route *route = NULL;
    size_t placed = 0;
    kt_status rc = kt_topics_place(&producer->topics, producer->chooser, parcels, count, &patience,
                                   &route, &placed, send->err);
    if (!send->may_wait_for_room)
        patience = (kt_patience){0};
    for (size_t done = 0, admitted = 0; rc == KT_OK && done < placed; done += admitted) {
        send->refused_partition = parcels[done].record.partition;
        rc = kt_ledger_admit(&producer->ledger, parcels + done, placed - done,
                             !producer->custom_partitioner, &patience, &admitted);
        if (rc != KT_OK)
            return explain_no_room(send, rc);
        rc = submit(send, route, parcels + done, admitted, borrow);
        patience.deadline = 0;
    }
    return rc;
}

/* Takes parcels of one topic to the engine: all of them, or at least the first, unless it fails. */
static kt_status dispatch(sending *send, kt_parcel *parcels, size_t count, bool borrow)
{
    kt_producer *producer = send->producer;
    size_t taken =
        producer->custom_partitioner ? 0 : kt_send_express(producer, parcels, count, borrow);
    send->accepted += taken;
    if (taken == count)
        return KT_OK;
    kt_status rc = kt_gate_enter(&producer->gate, send->err);
    if (rc != KT_OK)
        return rc;
    rc = place_and_admit(send, parcels + taken, count - taken, borrow);
    kt_gate_leave(&producer->gate);
    return rc;
}

static bool same_topic(const kt_parcel *a, const kt_parcel *b)
{
    return a->record.topic == b->record.topic || strcmp(a->record.topic, b->record.topic) == 0;
}

/* False if the record is refused, or its headers need converting. */
static bool wrap_follower(const sending *send, size_t index, kt_parcel *parcel)
{
    if (kt_intake_simple(&send->producer->scale, send->records + index * send->record_size,
                         send->record_size, parcel)) {
        parcel->ticket.on_report = send->on_report;
        parcel->ticket.context = send->context;
        return true;
    }
    kt_header *converted;
    if (read_record(send, index, &parcel->record, &converted) != KT_OK)
        return false;
    if (!converted)
        return issue_ticket(send, parcel) == KT_OK;
    free(converted);
    return false;
}

/* A record that cannot join the run ends it, and has its turn at the head of the next. */
static size_t extend_run(const sending *send, kt_parcel *run)
{
    size_t left = send->count - send->accepted;
    size_t most = left < RUN_MAX ? left : RUN_MAX;
    size_t count = 1;
    while (count < most && wrap_follower(send, send->accepted + count, &run[count]) &&
           same_topic(run, &run[count]))
        count++;
    return count;
}

static kt_status send_run(sending *send, const kt_record *first)
{
    kt_parcel run[RUN_MAX];
    run[0].record = *first;
    kt_status rc = issue_ticket(send, run);
    return rc == KT_OK ? dispatch(send, run, extend_run(send, run), send->borrow) : rc;
}

static kt_status send_through_plugins(sending *send, const kt_record *original)
{
    kt_producer *producer = send->producer;
    const kt_producer *outer = kt_mark_callback(producer);
    kt_draft draft;
    kt_draft_init(&draft, original);
    if (producer->chain)
        kt_chain_on_send(producer->chain, &draft);

    kt_parcel parcel = {.record = *kt_draft_record(&draft)};
    const kt_record *record = &parcel.record;
    send->refused_partition = record->flags & KT_RECORD_PARTITION ? record->partition : -1;
    kt_status rc = issue_ticket(send, &parcel);
    if (rc == KT_OK)
        rc = dispatch(send, &parcel, 1, send->borrow && !kt_draft_owns_payload(&draft));
    if (rc != KT_OK && producer->chain)
        kt_report_refusal(producer, record, send->refused_partition, send->err);

    kt_draft_release(&draft);
    kt_mark_callback(outer);
    return rc;
}

static kt_status send_all(sending *send)
{
    bool plain = send->producer->plain;
    kt_status rc = KT_OK;
    while (rc == KT_OK && send->accepted < send->count) {
        kt_record record;
        kt_header *converted;
        rc = read_record(send, send->accepted, &record, &converted);
        if (rc == KT_OK)
            rc = plain ? send_run(send, &record) : send_through_plugins(send, &record);
        free(converted);
    }
    return rc;
}

/* Makes the engine report each record, for the interceptors' sake. */
static void ignore_report(void *context, const kt_report *report)
{
    (void)context;
    (void)report;
}

/* A close frees the plugins, so the whole call stays inside the gate. */
static kt_status send_all_through_plugins(sending *send)
{
    kt_producer *producer = send->producer;
    kt_status rc = kt_gate_enter(&producer->gate, send->err);
    if (rc != KT_OK)
        return rc;
    if (producer->chain && !send->on_report)
        send->on_report = ignore_report;
    rc = send_all(send);
    kt_gate_leave(&producer->gate);
    return rc;
}

kt_status kt_producer_send_batch(kt_producer *producer, const kt_record *records, size_t count,
                                 size_t record_size, uint32_t flags, kt_report_fn *on_report,
                                 void *context, size_t *accepted, kt_error *err)
{
    if (accepted)
        *accepted = 0;
    if (!producer || (!records && count))
        return kt_fail(err, KT_EINVAL, "a send needs a producer and a record");
    if (flags & ~KT_SEND_NO_COPY)
        return kt_fail(err, KT_EINVAL, "unknown send flags: 0x%" PRIx32, flags);
    kt_status rc = kt_gate_check(&producer->gate, err);
    if (rc != KT_OK)
        return rc;

    kt_error cause; /* interceptors need it even when the caller does not */
    sending send = {
        .producer = producer,
        .records = (const char *)records,
        .count = count,
        .record_size = record_size,
        .on_report = on_report,
        .context = context,
        .borrow = flags & KT_SEND_NO_COPY,
        .may_wait_for_room = !kt_in_callback(producer),
        .err = &cause,
    };
    rc = producer->plain ? send_all(&send) : send_all_through_plugins(&send);
    if (accepted)
        *accepted = send.accepted;
    return rc == KT_OK ? KT_OK : kt_fail(err, rc, "%s", cause.message);
}
