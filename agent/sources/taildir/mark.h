/* A place in a file, with enough of a fingerprint to tell whether a file still leads up to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KT_MARK_WINDOW 256

/* Zeroed, it is the start of any file. */
typedef struct {
    int64_t pos;
    uint32_t head; /* CRC of the file's first kt_mark_window(pos) bytes */
    uint32_t tail; /* CRC of as many before `pos` */
} kt_mark;

static inline size_t kt_mark_window(int64_t pos)
{
    return pos < KT_MARK_WINDOW ? (size_t)pos : KT_MARK_WINDOW;
}

/* False, with errno, if the file cannot be read; ENODATA if it is shorter than `pos`. */
bool kt_mark_take(int fd, int64_t pos, kt_mark *out);

typedef enum {
    KT_MARK_FITS,
    KT_MARK_DIFFERS,
    KT_MARK_UNREADABLE
} kt_mark_fit;

kt_mark_fit kt_mark_check(int fd, kt_mark mark);

/* The mark `len` bytes further on. `at` is the byte at from.pos, with from's window before it. */
kt_mark kt_mark_advance(kt_mark from, const char *at, size_t len);
