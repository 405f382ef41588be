/*
 * The producer. Every function but kt_producer_free may be called from any thread, at any time.
 *
 * A send either fails, and then its callback never runs, or accepts the record, and then the record
 * is reported exactly once. Reports run on one library thread; with idempotence, a partition's
 * successes come in send order. A callback may send, but then never waits for buffer.memory.
 */
#ifndef KT_PRODUCER_H
#define KT_PRODUCER_H

#include <kt/config.h>
#include <kt/record.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kt_producer kt_producer;
typedef struct kt_future kt_future;

typedef void kt_report_fn(void *context, const kt_report *report);

/* Copies `config`. It does not wait for a broker: the first send to each topic does. */
KT_API kt_status kt_producer_open(const kt_config *config, kt_producer **out, kt_error *err);

/*
 * Copies the record and queues it, waiting up to max.block.ms for the topic's metadata and for
 * room in buffer.memory. `record_size` is sizeof(kt_record). `on_report` may be NULL.
 */
KT_API kt_status kt_producer_send(kt_producer *producer, const kt_record *record,
                                  size_t record_size, kt_report_fn *on_report, void *context,
                                  kt_error *err);

/* Keys and values are borrowed until each record's report, which is the place to release them. */
#define KT_SEND_NO_COPY 0x1u

/*
 * Sends `count` records in order, and stops at the first that is refused. `*accepted` (optional)
 * counts the records before it; only those are reported.
 */
KT_API kt_status kt_producer_send_batch(kt_producer *producer, const kt_record *records,
                                        size_t count, size_t record_size, uint32_t flags,
                                        kt_report_fn *on_report, void *context, size_t *accepted,
                                        kt_error *err);

/* As kt_producer_send, with the report kept in a future that the caller frees. */
KT_API kt_status kt_producer_send_future(kt_producer *producer, const kt_record *record,
                                         size_t record_size, kt_future **out, kt_error *err);

/*
 * Sends and waits for the report, whose status it returns. `report` (optional) is filled in
 * whether or not the record was accepted. Its strings are NULL: the message is in `err`.
 */
KT_API kt_status kt_producer_send_sync(kt_producer *producer, const kt_record *record,
                                       size_t record_size, kt_report *report, size_t report_size,
                                       kt_error *err);

/*
 * The record's report, valid until kt_future_free. NULL if it has not come within the timeout;
 * inside a callback, where waiting could never end, the timeout is 0.
 */
KT_API const kt_report *kt_future_wait(kt_future *future, int64_t timeout_ms);

/* Allowed before the report, and after the producer is freed. */
KT_API void kt_future_free(kt_future *future);

/*
 * Cancels linger.ms and waits until every record accepted before the call has been reported.
 * KT_OK does not say that they succeeded: their reports do. KT_ESTATE inside a callback.
 */
KT_API kt_status kt_producer_flush(kt_producer *producer, int64_t timeout_ms, kt_error *err);

/*
 * Refuses further sends, waiting ones too, and flushes. What is left at the deadline is reported
 * as KT_ECLOSED. Interceptors close next, then the partitioner. KT_ETIMEOUT says that this close or
 * another failed a record so; KT_OK does not say that the rest succeeded.
 * Inside a callback it gives up at once on what is left, and kt_producer_free does the rest.
 */
KT_API kt_status kt_producer_close(kt_producer *producer, int64_t timeout_ms, kt_error *err);

/* Closes, without a deadline, if that is still to do. No other call may be running. */
KT_API void kt_producer_free(kt_producer *producer);

#ifdef __cplusplus
}
#endif

#endif
