/* The way back: from the engine, through the interceptors, to the caller's callback. */
#include "producer/state.h"

static _Thread_local const kt_producer *calling_back;

bool kt_in_callback(const kt_producer *producer)
{
    return calling_back == producer;
}

const kt_producer *kt_mark_callback(const kt_producer *producer)
{
    const kt_producer *before = calling_back;
    calling_back = producer;
    return before;
}

/* Java's values, whatever the engine made of them. */
static void complete(const kt_producer *producer, const kt_ticket *ticket, kt_report *report)
{
    report->tag = ticket->tag;
    if (report->status != KT_OK) {
        report->offset = report->timestamp_ms = report->key_len = report->value_len = -1;
        return;
    }
    report->key_len = ticket->key_len;
    report->value_len = ticket->value_len;
    /* By the setting, not the sign: librdkafka's acks=0 offsets count up from -1001 past zero. */
    if (producer->settings->producer.acks == 0) {
        report->offset = -1;
        report->outcome = KT_MAYBE_WRITTEN;
    }
}

static void deliver(void *owner, const kt_ticket *ticket, kt_report *report)
{
    kt_producer *producer = owner;
    calling_back = producer;
    if (report->status == KT_ECLOSED)
        atomic_store(&producer->gave_up, true);
    complete(producer, ticket, report);
    if (producer->chain)
        kt_chain_on_acknowledgement(producer->chain, report);
    if (ticket->on_report)
        ticket->on_report(ticket->context, report);
    kt_refund_add(&producer->refund, ticket);
}

static void deliver_unheard(void *owner, const kt_refund *charges, kt_status status)
{
    kt_producer *producer = owner;
    if (status == KT_ECLOSED && (charges->bytes[0] || charges->bytes[1]))
        atomic_store(&producer->gave_up, true);
    producer->refund.bytes[0] += charges->bytes[0];
    producer->refund.bytes[1] += charges->bytes[1];
}

static void settle(void *owner)
{
    kt_producer *producer = owner;
    kt_ledger_release(&producer->ledger, &producer->refund);
}

static void metadata_suspect(void *owner)
{
    kt_producer *producer = owner;
    kt_topics_suspect(&producer->topics);
}

kt_engine_host kt_producer_host(kt_producer *producer)
{
    return (kt_engine_host){
        .owner = producer,
        .deliver = deliver,
        .deliver_unheard = deliver_unheard,
        .settle = settle,
        .metadata_suspect = metadata_suspect,
    };
}

kt_report kt_refusal(const kt_record *record, int32_t partition, const kt_error *cause)
{
    return (kt_report){
        .status = cause->code,
        .outcome = KT_NOT_WRITTEN,
        .message = cause->message,
        .topic = record->topic,
        .offset = -1,
        .timestamp_ms = -1,
        .key_len = -1,
        .value_len = -1,
        .tag = record->tag,
        .partition = partition,
    };
}

void kt_report_refusal(const kt_producer *producer, const kt_record *record, int32_t partition,
                       const kt_error *cause)
{
    kt_report report = kt_refusal(record, partition, cause);
    kt_chain_on_acknowledgement(producer->chain, &report);
}
