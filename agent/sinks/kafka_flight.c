#include "agent/sinks/kafka_flight.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"
#include "producer/producer.h"

#include <poll.h>
#include <stdlib.h>

enum {
    RUN_MAX = 128,
    STALL_MS = 3000,
    STALL_QUIET_MS = 30000,
    INQUIRY_MS = 500,
    LAST_CHANCE_MS = 100,
};

static bool is_rejection(kt_status status)
{
    return status == KT_ETOOLARGE || status == KT_EREJECTED;
}

static void note_failure(kt_flight *flight, const kt_report *report)
{
    if (is_rejection(report->status))
        *(uint8_t *)report->tag = true;
    if (!flight->troubled)
        flight->cause = calloc(1, sizeof *flight->cause);
    if (flight->cause && (!flight->troubled || is_rejection(flight->cause->code)))
        kt_fail(flight->cause, report->status, "%s", report->message);
    flight->troubled = true;
}

/* True if those were the last. */
static bool release(kt_flight *flight, size_t count)
{
    return atomic_fetch_sub_explicit(&flight->unreported, count, memory_order_acq_rel) == count;
}

static void on_report(void *context, const kt_report *report)
{
    kt_flight *flight = context;
    const kt_kafka_link *link = flight->link;
    if (report->status != KT_OK)
        note_failure(flight, report);
    if (release(flight, 1)) {
        kt_bell_ring(link->landed);
        kt_bell_ring(link->place.wake);
    }
}

static void warn_of_stall(kt_kafka_link *link, const char *why)
{
    if (!kt_throttle_allows(&link->quiet_until, STALL_QUIET_MS))
        return;
    kt_log(&link->context->logger, KT_LOG_WARNING, "still trying: %s", why);
}

static bool names_missing_partition(const kt_kafka_link *link, const kt_record *record)
{
    int32_t count = 0;
    if (!(record->flags & KT_RECORD_PARTITION) ||
        record->partition == link->maker.rules->default_partition)
        return false;
    (void)kt_producer_await_topic(link->producer, record->topic, KT_SEND_STEP_MS, &count, NULL);
    return count > 0 && record->partition >= count;
}

/* Whether the producer refused the record for something that other events would not share. */
static bool is_own_fault(const kt_kafka_link *link, const kt_record *record, kt_status status)
{
    if (status == KT_EINVAL)
        return strcmp(record->topic, link->maker.topic.data) != 0;
    return status == KT_ENOTFOUND ? names_missing_partition(link, record) : is_rejection(status);
}

/* A sink that has a stand-in does not keep it waiting for a cluster that is down. */
static bool keeps_waiting(kt_kafka_link *link, const kt_error *refusal, int64_t waited_ms)
{
    kt_status status = refusal->code;
    bool may_pass = status == KT_EFULL || status == KT_ETIMEOUT || status == KT_ENOTFOUND ||
                    status == KT_EUNREACHABLE || status == KT_EREPLICAS;
    if (!may_pass || waited_ms >= link->max_block_ms || kt_bell_rung(link->context->stop))
        return false;
    if (waited_ms < STALL_MS)
        return true;
    if (status == KT_EUNREACHABLE && !link->place.alone)
        return false;
    warn_of_stall(link, refusal->message);
    return true;
}

static kt_status send_run(kt_flight *flight, const kt_record *records, size_t count, kt_error *err)
{
    kt_kafka_link *link = flight->link;
    int64_t since = kt_now_ms();
    for (size_t done = 0; done < count;) {
        kt_error refusal;
        size_t accepted = 0, offered = count - done;
        atomic_fetch_add(&flight->unreported, offered);
        kt_status rc =
            kt_producer_send_batch(link->producer, records + done, offered, sizeof *records,
                                   KT_SEND_NO_COPY, on_report, flight, &accepted, &refusal);
        if (rc == KT_OK)
            break;
        (void)release(flight, offered - accepted);
        done += accepted;
        if (is_own_fault(link, &records[done], rc))
            kt_letter_bundle_add(&flight->letters, &records[done++], refusal.message);
        else if (accepted == 0 && !keeps_waiting(link, &refusal, kt_now_ms() - since))
            return kt_fail(err, rc, "%s", refusal.message);
        if (count - done < offered)
            since = kt_now_ms();
    }
    return KT_OK;
}

static kt_status make_record(kt_flight *flight, size_t index, kt_record *record, kt_error *err)
{
    kt_status rc = kt_record_make(&flight->link->maker, &flight->take.events[index],
                                  &flight->memory, record, err);
    record->tag = &flight->suspect[index];
    return rc;
}

/* Sends the events from `first` up to `end`: all of them, or only the suspects. */
static kt_status send_events(kt_flight *flight, size_t first, size_t end, bool all, kt_error *err)
{
    kt_record run[RUN_MAX];
    size_t count = 0;
    kt_status rc = KT_OK;
    flight->launched_at = kt_now_ms();
    for (size_t i = first; i < end && rc == KT_OK; i++) {
        if (!all && !flight->suspect[i])
            continue;
        flight->suspect[i] = false;
        kt_error fault;
        kt_status made = make_record(flight, i, &run[count], &fault);
        if (made == KT_ENOMEM)
            return kt_fail_nomem(err);
        if (made != KT_OK) {
            kt_letter_bundle_add(&flight->letters, &run[count], fault.message);
        } else if (++count == RUN_MAX) {
            rc = send_run(flight, run, count, err);
            count = 0;
        }
    }
    return rc == KT_OK ? send_run(flight, run, count, err) : rc;
}

kt_status kt_flight_launch(kt_flight *flight, kt_error *err)
{
    if (!kt_array_reserve(&flight->suspect, &flight->suspect_capacity, flight->take.count, 1))
        return kt_fail_nomem(err);
    return send_events(flight, 0, flight->take.count, true, err);
}

int64_t kt_flight_watch(kt_flight *flight)
{
    kt_kafka_link *link = flight->link;
    int64_t due = flight->launched_at + STALL_MS;
    if (due < link->quiet_until)
        due = link->quiet_until;
    if (kt_now_ms() < due)
        return due;
    kt_record first;
    kt_error why;
    if (make_record(flight, 0, &first, NULL) != KT_OK ||
        kt_producer_explain_stall(link->producer, first.topic, INQUIRY_MS, &why) == KT_OK)
        kt_fail(&why, KT_ETIMEOUT, "Kafka is slow to acknowledge");
    if (kt_flight_landed(flight))
        return kt_now_ms();
    warn_of_stall(link, why.message);
    return link->quiet_until;
}

kt_status kt_flight_await(kt_flight *flight, kt_error *err)
{
    kt_kafka_link *link = flight->link;
    struct pollfd bells[] = {
        {.fd = kt_bell_fd(link->landed), .events = POLLIN},
        {.fd = kt_bell_fd(link->context->stop), .events = POLLIN},
    };
    while (!kt_flight_landed(flight)) {
        if (kt_bell_rung(link->context->stop)) {
            /* Only closing makes the producer give back what it has borrowed. */
            (void)kt_producer_close(link->producer, LAST_CHANCE_MS, NULL);
            return kt_fail(err, KT_ECLOSED, "stopped before Kafka had answered");
        }
        kt_bell_clear(link->landed);
        int64_t deadline = kt_flight_watch(flight);
        if (!kt_flight_landed(flight))
            (void)poll(bells, KT_COUNT(bells), kt_time_left(deadline, STALL_QUIET_MS));
    }
    return KT_OK;
}

static void forget_trouble(kt_flight *flight)
{
    free(flight->cause);
    flight->cause = NULL;
    flight->troubled = false;
}

/* KT_OK if the only bad reports were rejections. */
static kt_status check_trouble(const kt_flight *flight, kt_error *err)
{
    if (!flight->troubled)
        return KT_OK;
    if (!flight->cause)
        return kt_fail_nomem(err);
    kt_status status = flight->cause->code;
    return is_rejection(status) ? KT_OK : kt_fail(err, status, "%s", flight->cause->message);
}

static kt_status resend_suspects(kt_flight *flight, size_t first, size_t end, kt_error *err)
{
    forget_trouble(flight);
    kt_status rc = send_events(flight, first, end, false, err);
    kt_status awaited = kt_flight_await(flight, rc == KT_OK ? err : NULL);
    if (rc == KT_OK)
        rc = awaited;
    return rc == KT_OK ? check_trouble(flight, err) : rc;
}

/*
 * A broker refuses a whole batch for one bad record, so only a record that is refused when sent
 * alone is to blame. The suspects go again in groups, which halve at a refusal and double at a
 * success: few round trips whether the bad are rare or all there is, and the rest keep their order.
 */
static kt_status sift(kt_flight *flight, kt_error *err)
{
    size_t count = flight->take.count;
    size_t group = count;
    for (size_t first = 0; first < count;) {
        if (!flight->suspect[first]) {
            first++;
            continue;
        }
        if (group > count - first)
            group = count - first;
        kt_status rc = resend_suspects(flight, first, first + group, err);
        if (rc != KT_OK)
            return rc;
        if (!flight->troubled) {
            group *= 2;
        } else if (group > 1) {
            group /= 2;
        } else {
            kt_record record;
            if ((rc = make_record(flight, first++, &record, err)) != KT_OK)
                return rc;
            kt_letter_bundle_add(&flight->letters, &record, flight->cause->message);
        }
    }
    return KT_OK;
}

kt_status kt_flight_conclude(kt_flight *flight, kt_error *err)
{
    kt_status rc = check_trouble(flight, err);
    return rc == KT_OK && flight->troubled ? sift(flight, err) : rc;
}

void kt_flight_reset(kt_flight *flight)
{
    forget_trouble(flight);
    kt_letter_bundle_clear(&flight->letters);
    kt_chunk_done(flight->memory);
    flight->memory = NULL;
}

void kt_flight_free(kt_flight *flight)
{
    kt_flight_reset(flight);
    kt_take_free(&flight->take);
    free(flight->suspect);
}
