#include "tools/consume/printer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"

enum {
    WRITE_AT_BYTES = 256 * 1024,
    STOP_GRACE_MS = 1000, /* for a slow reader to take the rest of a record */
};

/* Returns how much of the text has been written when it is done, fails, or is asked to stop. */
static size_t write_text(const kt_buffer *text)
{
    size_t written = 0;
    while (written < text->len && !kt_stop_requested()) {
        ssize_t n = write(STDOUT_FILENO, text->data + written, text->len - written);
        if (n >= 0) {
            written += (size_t)n;
        } else if (errno == EAGAIN) { /* whoever shares the descriptor made it non-blocking */
            struct pollfd fds[] = {{STDOUT_FILENO, POLLOUT, 0}, {kt_stop_fd(), POLLIN, 0}};
            poll(fds, KT_COUNT(fds), -1);
        } else if (errno != EINTR) {
            kt_output_set_errno(errno);
            break;
        }
    }
    return written;
}

/* Tries not to stop in mid-line. It writes only what cannot block, as the reader may be stuck. */
static bool complete_record(const kt_buffer *text, size_t written, size_t end)
{
    int64_t deadline = kt_deadline(STOP_GRACE_MS);
    struct pollfd out = {STDOUT_FILENO, POLLOUT, 0};
    while (written < end && poll(&out, 1, kt_time_left(deadline, STOP_GRACE_MS)) > 0) {
        size_t left = end - written;
        ssize_t n = write(STDOUT_FILENO, text->data + written, left < PIPE_BUF ? left : PIPE_BUF);
        if (n <= 0)
            break;
        written += (size_t)n;
    }
    return written == end;
}

/* Writes the `count` records in the buffer, and returns how many of them arrived whole. */
static size_t flush(kt_printer *printer, size_t count)
{
    size_t written = write_text(&printer->text);
    size_t whole = count;
    while (whole > 0 && printer->ends[whole - 1] > written)
        whole--;
    bool in_mid_record = written > (whole ? printer->ends[whole - 1] : 0);
    if (in_mid_record && !kt_output_errno() &&
        complete_record(&printer->text, written, printer->ends[whole]))
        whole++;
    kt_buffer_clear(&printer->text);
    return whole;
}

static kt_status format(kt_printer *printer, const kt_consumed *record, kt_error *err)
{
    kt_status rc = kt_formatter_write(printer->formatter, record, &printer->text, err);
    if (rc != KT_ECORRUPT)
        return rc;
    if (printer->skip_undecodable) {
        kt_say_warning("skipped %s", err->message);
        return KT_OK;
    }
    kt_error cause = *err;
    return kt_fail(err, rc, "%s; --skip-message-on-error passes over such records", cause.message);
}

kt_status kt_printer_print(kt_printer *printer, kt_consumed_batch batch, size_t *done,
                           kt_error *err)
{
    kt_status rc = KT_OK;
    for (*done = 0; rc == KT_OK && *done < batch.count;) {
        size_t count = 0;
        while (*done + count < batch.count && printer->text.len < WRITE_AT_BYTES &&
               (rc = format(printer, &batch.records[*done + count], err)) == KT_OK)
            printer->ends[count++] = printer->text.len;
        size_t whole = flush(printer, count);
        *done += whole;
        if (whole < count)
            break;
    }
    return rc;
}

void kt_printer_free(kt_printer *printer)
{
    kt_buffer_free(&printer->text);
}
