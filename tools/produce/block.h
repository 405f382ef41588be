/* A stretch of input and the lines in it. Records may borrow its bytes until they are reported. */
#pragma once

#include <kt/record.h>

#include <stdatomic.h>
#include <stdbool.h>

enum {
    KT_BLOCK_MAX_LINES = 2048
};

typedef enum {
    KT_LINE_UNSENT, /* read, but the command stopped before sending it */
    KT_LINE_ACKNOWLEDGED,
    KT_LINE_REFUSED, /* at fault itself: sending it again would fail again */
    KT_LINE_FAILED,
    KT_LINE_MAYBE_WRITTEN,
    KT_LINE_BLANK, /* between the records of a dump */
    KT_LINE_FATES
} kt_line_fate;

typedef struct {
    uint32_t start;
    uint32_t len; /* without the line end */
    kt_line_fate fate;
} kt_line;

/* Where a line is. Lines count from 1 in each input. */
typedef struct {
    const char *input; /* NULL for nowhere */
    int64_t line;
} kt_line_place;

typedef struct kt_block {
    kt_line_place first;
    /* A line too long to keep passes through in pieces, one to a block. */
    bool continues_line; /* the first line began in the block before */
    bool cuts_line;      /* the last line goes on in the block after */
    size_t line_count;

    char *data;
    size_t len;
    size_t capacity;

    struct kt_block_scratch *scratch;
    size_t scratch_size;

    struct kt_line_sender *sender; /* for the reports of its records */
    int64_t *timestamps;           /* in a replay, what each line's record must keep, or -1 */

    /* These belong to the window. */
    struct kt_window *window;
    struct kt_block *next;
    size_t cost;
    atomic_size_t holds;

    kt_line lines[KT_BLOCK_MAX_LINES];
} kt_block;

/* NULL when out of memory. */
kt_block *kt_block_new(size_t capacity);
void kt_block_free(kt_block *block);

/* Frees its bytes early. The places and fates of its lines remain. */
void kt_block_drop_text(kt_block *block);

/* Aligned memory that lives as long as the block; NULL when there is none. */
void *kt_block_alloc(kt_block *block, size_t size);

static inline kt_bytes kt_block_text(const kt_block *block, size_t index)
{
    return (kt_bytes){block->data + block->lines[index].start, block->lines[index].len};
}

static inline kt_line_place kt_block_position(const kt_block *block, size_t index)
{
    return (kt_line_place){block->first.input, block->first.line + (int64_t)index};
}

/* Whether the line's beginning, or its end, is in another block. */
static inline bool kt_block_lacks_start(const kt_block *block, size_t index)
{
    return block->continues_line && index == 0;
}

static inline bool kt_block_lacks_end(const kt_block *block, size_t index)
{
    return block->cuts_line && index + 1 == block->line_count;
}
