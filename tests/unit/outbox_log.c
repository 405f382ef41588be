#include "outbox_log.h"

#include "protocol/error_code.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int16_t check_sequence(model_log *log, const wire_batch *batch, kt_sequenced_batch *known)
{
    if (log->refuses_strangers && batch->sequence != 0 &&
        !kt_sequences_find(&log->sequences, batch->producer_id))
        return KT_ERR_UNKNOWN_PRODUCER_ID;
    switch (kt_sequences_check(&log->sequences, batch->producer_id, batch->epoch, known)) {
    case KT_SEQUENCE_OLD_EPOCH:
        return KT_ERR_INVALID_PRODUCER_EPOCH;
    case KT_SEQUENCE_OUT_OF_ORDER:
        return KT_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
    case KT_SEQUENCE_NEXT:
        assert_true(kt_sequences_reserve(&log->sequences, batch->producer_id));
        kt_sequences_record(&log->sequences, batch->producer_id, batch->epoch, known, 0);
        break;
    case KT_SEQUENCE_DUPLICATE:
        log->duplicates++;
        break;
    }
    return KT_ERR_NONE;
}

kt_produce_response_partition log_append(model_log *log, const wire_batch *batch)
{
    kt_produce_response_partition answer = {.base_offset = -1, .log_append_time_ms = -1};
    kt_sequenced_batch known = {.first_sequence = batch->sequence,
                                .last_offset_delta = batch->records.count - 1,
                                .base_offset = log->end_offset};
    if (batch->records.count > log->max_records)
        answer.error_code = KT_ERR_MESSAGE_TOO_LARGE;
    else if (batch->producer_id >= 0)
        answer.error_code = check_sequence(log, batch, &known);
    if (answer.error_code != KT_ERR_NONE)
        return answer;

    answer.base_offset = known.base_offset;
    if (known.base_offset == log->end_offset) {
        assert_true(log->count < RIG_MAX_REPORTS);
        log->entries[log->count++] = (log_entry){batch->records, log->end_offset, log->era};
        log->end_offset += batch->records.count;
    }
    return answer;
}

void log_empty(model_log *log)
{
    log->era++;
    kt_sequences_clear(&log->sequences);
}

static bool overlap(record_range a, record_range b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

bool log_holds(const model_log *log, record_range records)
{
    for (size_t i = 0; i < log->count; i++)
        if (overlap(log->entries[i].records, records))
            return true;
    return false;
}

static const log_entry *entry_of(const model_log *log, const batch_report *report)
{
    for (const log_entry *entry = log->entries; entry < log->entries + log->count; entry++)
        if (entry->offset == report->offset && entry->records.first == report->records.first &&
            entry->records.count == report->records.count)
            return entry;
    return NULL;
}

static bool has_duplicates(const model_log *log)
{
    for (size_t i = 0; i < log->count; i++)
        for (size_t j = i + 1; j < log->count && log->entries[j].era == log->entries[i].era; j++)
            if (overlap(log->entries[i].records, log->entries[j].records))
                return true;
    return false;
}

const char *log_audit(const model_log *log, bool idempotent)
{
    const log_entry *previous = NULL;
    for (const batch_report *report = rig.reports; report < rig.reports + rig.report_count;
         report++) {
        if ((report->error.code == KT_OK) != (report->outcome == KT_WRITTEN))
            return "a status contradicts its outcome";
        if (report->outcome == KT_NOT_WRITTEN && log_holds(log, report->records))
            return "a record reported as not written is in the log";
        if (report->outcome != KT_WRITTEN)
            continue;
        const log_entry *entry = entry_of(log, report);
        if (!entry)
            return "an acknowledged record is not at its offset";
        if (idempotent && previous && previous->era == entry->era && previous > entry)
            return "acknowledged records are out of order";
        previous = entry;
    }
    return idempotent && has_duplicates(log) ? "a record is in the log twice" : NULL;
}
