/*
 * The common send: a known topic, a built-in partitioner and credit to spare. It takes the thread's
 * seat and no other lock of the send path. Whatever it declines, send.c does the long way.
 *
 * It needs no place in the gate: a close recalls all credit, and without credit it touches neither
 * the engine nor the partitioner.
 */
#include "producer/state.h"

static inline size_t send_seated(kt_producer *producer, kt_seat *seat, kt_parcel *parcels,
                                 size_t count, bool borrow)
{
    size_t paid = kt_credit_cover(seat, parcels, count);
    if (!paid)
        return 0;
    const kt_topic_info *info;
    kt_topic *topic = kt_topics_peek(&producer->topics, seat, parcels->record.topic, &info);
    if (!topic)
        return 0;
    size_t placed = kt_topic_place(topic, info, producer->chooser, parcels, paid);
    if (!placed)
        return 0;
    size_t taken =
        producer->engine_type->submit(producer->engine, &topic->route, parcels, placed, borrow);
    kt_credit_spend(seat, parcels, taken);
    return taken;
}

static inline size_t send_express(kt_producer *producer, kt_parcel *parcels, size_t count,
                                  bool borrow)
{
    if (!kt_gate_is_open(&producer->gate))
        return 0;
    kt_seat *seat = kt_seats_take(producer->seats);
    if (!seat)
        return 0;
    size_t taken = send_seated(producer, seat, parcels, count, borrow);
    kt_seat_leave(seat);
    return taken;
}

size_t kt_send_express(kt_producer *producer, kt_parcel *parcels, size_t count, bool borrow)
{
    return send_express(producer, parcels, count, borrow);
}

/* Flattened, so that the loops over a run of one disappear. */
__attribute__((flatten)) kt_status kt_producer_send(kt_producer *producer, const kt_record *record,
                                                    size_t record_size, kt_report_fn *on_report,
                                                    void *context, kt_error *err)
{
    kt_parcel parcel;
    if (producer && producer->plain && record &&
        kt_intake_simple(&producer->scale, record, record_size, &parcel)) {
        parcel.ticket.on_report = on_report;
        parcel.ticket.context = context;
        if (send_express(producer, &parcel, 1, false))
            return KT_OK;
    }
    return kt_producer_send_batch(producer, record, 1, record_size, 0, on_report, context, NULL,
                                  err);
}
