/*
 * Turns a file's new bytes into chunks of one batch each, so that progress settles batch by batch.
 *
 * Nothing is kept between reads: each starts just before the mark, which shows in the same system
 * call that the file has not been rewritten, and an unfinished line stays in the file.
 */
#include "agent/sources/taildir/tail.h"
#include "base/clock.h"
#include "protocol/crc32c.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_WINDOW = 128 << 10,
    BATCH_BYTES = 4 << 20, /* the window grows beyond this only for a single line */
    OFFSET_DIGITS = 20,
    SHORTEST_HOLE = 8,
};

typedef struct {
    const char *start, *end;
    size_t count; /* of tail->lines */
} batch;

/* One turn at one file. */
typedef struct {
    kt_tail *tail;
    kt_tail_file *file;
    bool flush;
    int64_t batches;
} turn;

static void report_cut(const turn *t)
{
    if (!t->file->cut)
        kt_log(&t->tail->context->logger, KT_LOG_WARNING,
               "%s has a line longer than kt.maxLineLength (%lld bytes): sending it in pieces",
               KT_SHOW(t->file->path), (long long)t->tail->conf->max_line);
    t->file->cut = true;
}

/* Finds up to a batch of lines from out->start. `last` says that an unfinished one counts. */
static bool split(const turn *t, const char *end, bool last, batch *out)
{
    kt_tail *tail = t->tail;
    size_t most = tail->batch_lines, longest = (size_t)tail->conf->max_line;
    const char *at = out->start;
    size_t count = 0;
    while (count < most && at < end) {
        size_t left = (size_t)(end - at);
        const char *feed = memchr(at, '\n', left < longest + 2 ? left : longest + 2);
        if (!feed && !last && left < longest + 2)
            break;
        const char *next = feed ? feed + 1 : end;
        size_t len = feed ? (size_t)(feed - at) - (feed > at && feed[-1] == '\r') : left;
        if (len > longest) {
            report_cut(t);
            len = longest;
            next = at + len;
        }
        if (count == tail->line_capacity &&
            !kt_array_reserve(&tail->lines, &tail->line_capacity, count + 1, sizeof(kt_span)))
            return false;
        tail->lines[count++] = (kt_span){at, len};
        at = next;
    }
    out->end = at;
    out->count = count;
    return true;
}

/* The headers that all of a file's events have, in the chunk's memory. */
static bool add_shared_headers(const turn *t, kt_chunk *chunk, kt_event *event)
{
    const kt_tail_conf *conf = t->tail->conf;
    const kt_tail_group *group = &t->tail->groups[t->file->group];
    size_t count = group->header_count + conf->file_header;
    if (count == 0)
        return true;
    kt_event_header *headers = kt_chunk_alloc(chunk, count * sizeof *headers);
    if (!headers)
        return false;
    for (size_t i = 0; i < count; i++) {
        kt_event_header from =
            i < group->header_count
                ? group->headers[i]
                : (kt_event_header){kt_span_of(conf->file_header_key), kt_span_of(t->file->path)};
        headers[i].name = kt_chunk_copy(chunk, from.name.at, from.name.len);
        headers[i].value = kt_chunk_copy(chunk, from.value.at, from.value.len);
        if (!headers[i].name.at || !headers[i].value.at)
            return false;
    }
    event->headers = headers;
    event->header_count = count;
    return true;
}

static bool add_offset_header(kt_chunk *chunk, int64_t offset, kt_event *event)
{
    size_t shared = event->header_count;
    kt_event_header *headers =
        kt_chunk_alloc(chunk, (shared + 1) * sizeof *headers + OFFSET_DIGITS);
    if (!headers)
        return false;
    char *end = (char *)(headers + shared + 1) + OFFSET_DIGITS, *digits = end;
    do
        *--digits = (char)('0' + offset % 10);
    while ((offset /= 10) > 0);
    for (size_t i = 0; i < shared; i++)
        headers[i] = event->headers[i];
    headers[shared] = (kt_event_header){kt_span_of("byteoffset"), {digits, (size_t)(end - digits)}};
    event->headers = headers;
    event->header_count++;
    return true;
}

static bool fill(const turn *t, const batch *b, kt_chunk *chunk)
{
    const char *bytes = kt_chunk_copy(chunk, b->start, (size_t)(b->end - b->start)).at;
    kt_event shared = {0};
    if (!bytes || !add_shared_headers(t, chunk, &shared))
        return false;
    for (size_t i = 0; i < b->count; i++) {
        kt_span line = t->tail->lines[i];
        ptrdiff_t offset = line.at - b->start;
        kt_event event = shared;
        event.body = (kt_span){bytes + offset, line.len};
        if (t->tail->conf->offset_header &&
            !add_offset_header(chunk, t->file->read.pos + offset, &event))
            return false;
        if (!kt_chunk_add(chunk, event))
            return false;
    }
    return true;
}

static bool out_of_memory(const turn *t)
{
    kt_tail_report(t->tail, t->file, ENOMEM);
    return false;
}

/* False ends the turn. */
static bool send_batch(turn *t, const batch *b)
{
    kt_tail *tail = t->tail;
    size_t len = (size_t)(b->end - b->start);
    kt_mark mark = kt_mark_advance(t->file->read, b->start, len);
    kt_chunk *chunk = kt_chunk_new(b->count, len);
    if (!chunk || !fill(t, b, chunk) || !kt_tally_track(t->file->slot, chunk, mark)) {
        kt_chunk_abandon(chunk);
        return out_of_memory(t);
    }
    t->file->read = mark;
    t->batches++;
    kt_count(tail->context->counters, KT_APPEND_BATCH_RECEIVED, 1);
    if (!kt_outlet_send(tail->outlet, chunk, b->count))
        return false;
    kt_count(tail->context->counters, KT_APPEND_BATCH_ACCEPTED, 1);
    if (kt_bell_rung(tail->context->stop))
        return false;
    if (t->batches < tail->conf->max_batch_count)
        return true;
    kt_tail_scan_by(tail, 0);
    return false;
}

/* Sends the batches between `start` and `end`, where the file ends if `at_end`. */
static bool send_window(turn *t, const char *start, const char *end, bool at_end)
{
    kt_tail *tail = t->tail;
    for (batch b = {.start = start};; b.start = b.end) {
        if (!split(t, end, at_end && t->flush, &b))
            return out_of_memory(t);
        if (b.count < tail->batch_lines && !at_end) {
            if (b.start != start)
                return true; /* the next window starts with this batch */
            if (b.count == 0 || tail->window_size < BATCH_BYTES) {
                tail->window_size *= 2;
                return true;
            }
        }
        if (b.count == 0)
            return true;
        if (!send_batch(t, &b))
            return false;
    }
}

/* Reads no further than the size that the scan saw, so a busy file cannot starve the others. */
static bool read_window(turn *t)
{
    kt_tail *tail = t->tail;
    kt_tail_file *file = t->file;
    size_t before = kt_mark_window(file->read.pos);
    int64_t left = file->facts.size > file->read.pos ? file->facts.size - file->read.pos : 0;
    bool at_end = left <= (int64_t)tail->window_size;
    size_t wanted = before + (at_end ? (size_t)left : tail->window_size);

    kt_buffer_clear(&tail->window);
    char *bytes = kt_buffer_reserve(&tail->window, wanted + 1);
    if (!bytes)
        return out_of_memory(t);
    ssize_t got = pread(file->fd, bytes, wanted, file->read.pos - (int64_t)before);
    if (got < 0) {
        kt_tail_report(tail, file, errno);
        return false;
    }
    if ((size_t)got < before || kt_crc32c(0, bytes, before) != file->read.tail) {
        kt_tail_set_replaced(tail, file);
        return false;
    }
    if ((size_t)got < wanted)
        return false; /* it has shrunk: the next scan will tell */
    if (!send_window(t, bytes + before, bytes + got, at_end))
        return false;
    if (at_end)
        file->unread = file->failing = false;
    return !at_end;
}

/* The length of the run of NUL bytes that begins the file. */
static int64_t leading_zeros(int fd)
{
    char bytes[4096];
    off_t data = lseek(fd, 0, SEEK_DATA);
    int64_t at = data > 0 ? data : 0;
    for (ssize_t got; (got = pread(fd, bytes, sizeof bytes, at)) > 0;)
        for (ssize_t i = 0; i < got; i++, at++)
            if (bytes[i])
                return at;
    return at;
}

/* A writer without O_APPEND keeps its offset through a truncation, which leaves a hole. */
static void skip_hole(kt_tail *tail, kt_tail_file *file)
{
    int64_t zeros = leading_zeros(file->fd);
    kt_mark mark;
    if (zeros < SHORTEST_HOLE || zeros >= file->facts.size ||
        !kt_mark_take(file->fd, zeros, &mark) || !kt_tally_track(file->slot, NULL, mark))
        return;
    file->read = mark;
    kt_log(&tail->context->logger, KT_LOG_INFO, "%s begins with %lld NUL bytes: skipping them",
           KT_SHOW(file->path), (long long)zeros);
}

bool kt_tail_read(kt_tail *tail, kt_tail_file *file, bool flush)
{
    turn t = {tail, file, flush, 0};
    if (tail->window_size == 0)
        tail->window_size = FIRST_WINDOW;
    if (kt_tail_verify(tail, file)) {
        if (file->read.pos == 0)
            skip_hole(tail, file);
        while (read_window(&t))
            if (kt_now_ms() >= tail->next_save)
                kt_tail_save(tail);
    }
    kt_tail_release(tail, file);
    return t.batches > 0;
}
