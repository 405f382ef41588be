#include "tools/produce/sender.h"

#include "base/error.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"

#include <inttypes.h>

enum {
    MAX_REFUSALS_LISTED = 100,
    /* What the producer allocates beside the bytes themselves, with some to spare. */
    RECORD_OVERHEAD = 256,
    HEADER_OVERHEAD = 96,
    HURRY_AFTER_MS = 50,
};

static bool is_fault_of_line(kt_status status)
{
    return status == KT_ETOOLARGE || status == KT_EREJECTED || status == KT_EPLUGIN ||
           status == KT_EINVAL;
}

static void say_at(kt_line_place where, const char *message)
{
    kt_say_error("line %" PRId64 " of %s: %s", where.line, where.input, message);
}

static void list_refusal(kt_line_sender *sender, kt_line_place where, const char *message)
{
    if (sender->refusals > MAX_REFUSALS_LISTED)
        return;
    if (sender->refusals++ < MAX_REFUSALS_LISTED)
        say_at(where, message);
    else
        kt_say_note("further refused lines are counted, but not listed");
}

/* On the sending thread or the report thread. */
static void fail_line(kt_line_sender *sender, kt_block *block, kt_line *line,
                      const kt_report *report)
{
    kt_line_place where = kt_block_position(block, (size_t)(line - block->lines));
    if (is_fault_of_line(report->status) && report->outcome == KT_NOT_WRITTEN) {
        line->fate = KT_LINE_REFUSED;
        list_refusal(sender, where, report->message);
        return;
    }
    line->fate = report->outcome == KT_NOT_WRITTEN ? KT_LINE_FAILED : KT_LINE_MAYBE_WRITTEN;
    /* Closing is the effect of a stop; its cause has been named already. */
    if (report->status != KT_ECLOSED && !atomic_exchange(&sender->failure_named, true))
        say_at(where, report->message);
    kt_stop_request();
}

static void check_timestamp(kt_block *block, size_t index, int64_t stored_ms)
{
    int64_t wanted_ms = block->timestamps[index];
    if (wanted_ms < 0 || wanted_ms == stored_ms || atomic_fetch_add(&block->sender->restamped, 1))
        return;
    kt_line_place where = kt_block_position(block, index);
    kt_say_warning("line %" PRId64 " of %s: timestamp %" PRId64 " was stored as %" PRId64
                   "; a topic with message.timestamp.type=LogAppendTime stamps records itself",
                   where.line, where.input, wanted_ms, stored_ms);
}

static void on_report(void *context, const kt_report *report)
{
    kt_block *block = context;
    kt_line *line = report->tag;
    if (report->status == KT_OK)
        line->fate = KT_LINE_ACKNOWLEDGED;
    else
        fail_line(block->sender, block, line, report);
    if (report->status == KT_OK && block->timestamps)
        check_timestamp(block, (size_t)(line - block->lines), report->timestamp_ms);
    kt_window_release(block, 1);
}

static void refuse_long_line(kt_line_sender *sender, kt_block *block, size_t index)
{
    block->lines[index].fate = KT_LINE_REFUSED;
    if (kt_block_lacks_start(block, index))
        return;
    kt_error why;
    kt_fail(&why, KT_ETOOLARGE,
            "longer than max.request.size %s(%zu bytes); to send it, raise that with "
            "--command-property, and the topic's max.message.bytes",
            sender->options->json ? "allows a line of JSON to be " : "", sender->max_line_len);
    list_refusal(sender, kt_block_position(block, index), why.message);
}

static bool is_blank(kt_bytes text)
{
    const char *bytes = text.data;
    for (size_t i = 0; i < text.len; i++) {
        if (bytes[i] != ' ' && bytes[i] != '\t' && bytes[i] != '\r')
            return false;
    }
    return true;
}

/* Only the report shows whether the broker has put its own time in place of the record's. */
static kt_status note_timestamp(kt_block *block, size_t index, const kt_record *record,
                                kt_error *err)
{
    if (!(record->flags & KT_RECORD_TIMESTAMP))
        return KT_OK;
    if (!block->timestamps) {
        size_t size = block->line_count * sizeof *block->timestamps;
        if (!(block->timestamps = kt_block_alloc(block, size)))
            return kt_fail_nomem(err);
        memset(block->timestamps, -1, size);
    }
    block->timestamps[index] = record->timestamp_ms;
    return KT_OK;
}

/* The producer would wait max.block.ms for the partition to appear. */
static kt_status check_partition(const kt_line_sender *sender, const kt_record *record,
                                 kt_error *err)
{
    if (!sender->options->keep_partitions || record->partition < sender->partition_count)
        return KT_OK;
    return kt_fail(err, KT_ENOTFOUND,
                   "topic '%s' has no partition %" PRId32 "; its last is %" PRId32
                   ". Add partitions with kt-topics --alter, or drop --keep-partitions",
                   record->topic, record->partition, sender->partition_count - 1);
}

/* Adds the line's record to those waiting to be sent, unless it is not fit to be. */
static void prepare_line(kt_line_sender *sender, kt_block *block, size_t index,
                         const kt_record *blank)
{
    const kt_produce_options *options = sender->options;
    kt_bytes text = kt_block_text(block, index);
    if (text.len > sender->max_line_len || kt_block_lacks_start(block, index)) {
        refuse_long_line(sender, block, index);
        sender->halted = options->sync && !kt_block_lacks_end(block, index);
        return;
    }
    if (options->json && is_blank(text)) {
        block->lines[index].fate = KT_LINE_BLANK;
        return;
    }

    kt_record *record = &sender->records[sender->record_count];
    *record = *blank;
    record->tag = &block->lines[index];
    kt_error err;
    if (sender->parser->parse(sender->parser, text, block, record, &err) == KT_OK &&
        check_partition(sender, record, &err) == KT_OK &&
        note_timestamp(block, index, record, &err) == KT_OK) {
        sender->record_count++;
        return;
    }
    block->lines[index].fate = KT_LINE_FAILED;
    say_at(kt_block_position(block, index), err.message);
    sender->halted = true;
}

static void prepare_lines(kt_line_sender *sender, kt_block *block)
{
    /* Copying a record is several times quicker than the string instruction that zeroes one. */
    kt_record blank = {.topic = sender->options->topic};
    if (sender->options->partition != KT_UNSET) {
        blank.partition = (int32_t)sender->options->partition;
        blank.flags = KT_RECORD_PARTITION;
    }
    sender->record_count = 0;
    for (size_t i = 0; i < block->line_count && !sender->halted; i++)
        prepare_line(sender, block, i, &blank);
}

/* The memory that the block will tie up. Its bytes are copied once more, into requests. */
static size_t cost_of(const kt_line_sender *sender, const kt_block *block)
{
    size_t cost = sizeof *block + block->capacity + block->scratch_size + block->len;
    for (size_t i = 0; i < sender->record_count; i++)
        cost += RECORD_OVERHEAD + sender->records[i].header_count * HEADER_OVERHEAD;
    return cost;
}

/* A full window cannot add to any batch, so a long linger.ms would be waited out for nothing. */
static void await_room(kt_line_sender *sender, size_t cost)
{
    while (!kt_window_await_room(sender->window, cost, HURRY_AFTER_MS))
        (void)kt_producer_flush(sender->producer, HURRY_AFTER_MS / 5, NULL);
}

/* Sends records until the producer refuses one. Returns how many are dealt with, that one too. */
static size_t send_some(kt_line_sender *sender, kt_block *block, const kt_record *records,
                        size_t count)
{
    kt_error err;
    size_t accepted = 0;
    uint32_t flags = sender->keeps_text ? KT_SEND_NO_COPY : 0;
    kt_window_hold(block, count);
    kt_status rc = kt_producer_send_batch(sender->producer, records, count, sizeof *records, flags,
                                          on_report, block, &accepted, &err);
    if (rc == KT_OK)
        return count;
    kt_window_release(block, count - accepted);
    if (rc != KT_ECLOSED)
        fail_line(sender, block, records[accepted].tag,
                  &(kt_report){.status = rc, .message = err.message});
    return accepted + 1;
}

static void send_together(kt_line_sender *sender, kt_block *block)
{
    for (size_t done = 0; done < sender->record_count && !kt_stop_requested();)
        done += send_some(sender, block, sender->records + done, sender->record_count - done);
}

static void send_one_by_one(kt_line_sender *sender, kt_block *block)
{
    for (size_t i = 0; i < sender->record_count && !kt_stop_requested(); i++) {
        const kt_line *line = sender->records[i].tag;
        send_some(sender, block, &sender->records[i], 1);
        if (kt_producer_flush(sender->producer, KT_FOREVER, NULL) != KT_OK || kt_stop_requested() ||
            line->fate != KT_LINE_ACKNOWLEDGED) {
            sender->halted = true;
            return;
        }
    }
}

void kt_line_sender_send(kt_line_sender *sender, kt_block *block)
{
    sender->halted |= kt_stop_requested();
    prepare_lines(sender, block);

    size_t cost = cost_of(sender, block);
    await_room(sender, cost);
    block->sender = sender;
    kt_window_admit(sender->window, block, cost);
    if (sender->options->sync)
        send_one_by_one(sender, block);
    else
        send_together(sender, block);
    if (!sender->keeps_text)
        kt_block_drop_text(block); /* the next read then lands in memory that is still cached */
    kt_window_let_go(block);
}
