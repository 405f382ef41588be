#include "agent/config/findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_FINDING = 2048
};

void *kt_flow_got(kt_flow *flow, void *memory)
{
    flow->private_->out_of_memory |= !memory;
    return memory;
}

void kt_flow_release(kt_flow *flow, kt_buffer *buffer)
{
    flow->private_->out_of_memory |= buffer->failed;
    kt_buffer_free(buffer);
}

void kt_append_vprintf(kt_buffer *out, const char *format, va_list args)
{
    char text[LONGEST_FINDING];
    (void)vsnprintf(text, sizeof text, format, args);
    kt_append_printable(out, text, strlen(text));
}

/* Findings without a place come last. */
static size_t file_rank(const kt_flow *flow, kt_place place)
{
    size_t rank = 0;
    while (rank < flow->private_->file_count && flow->private_->files[rank] != place.file)
        rank++;
    return rank;
}

static bool comes_before(const kt_flow *flow, kt_place a, kt_place b)
{
    return a.file == b.file ? a.line < b.line : file_rank(flow, a) < file_rank(flow, b);
}

void kt_flow_find(kt_flow *flow, kt_finding_level level, kt_place place, const char *format, ...)
{
    kt_buffer text = {0};
    va_list args;
    va_start(args, format);
    kt_append_vprintf(&text, format, args);
    va_end(args);
    char *copy = strdup(kt_buffer_text(&text));
    kt_flow_release(flow, &text);
    if (!copy || !kt_array_reserve(&flow->findings, &flow->private_->finding_capacity,
                                   flow->finding_count + 1, sizeof *flow->findings)) {
        flow->private_->out_of_memory = true;
        free(copy);
        return;
    }
    size_t at = flow->finding_count++;
    for (; at && comes_before(flow, place, flow->findings[at - 1].place); at--)
        flow->findings[at] = flow->findings[at - 1];
    flow->findings[at] = (kt_finding){level, place, copy};
}
