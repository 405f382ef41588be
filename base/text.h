/* Text that comes from outside: UTF-8, lists, numbers, and showing it safely. */
#pragma once

#include "base/buffer.h"

/* A piece of someone else's string; not NUL-terminated. Print with "%.*s" and KT_SPAN_ARGS. */
typedef struct {
    const char *at;
    size_t len;
} kt_span;

#define KT_SPAN_ARGS(span) (int)(span).len, (span).at

kt_span kt_span_of(const char *text);
bool kt_span_is(kt_span span, const char *text);
bool kt_span_is_nocase(kt_span span, const char *text);

/* From malloc; NULL when out of memory. */
char *kt_span_dup(kt_span span);

/* Drops spaces and control characters from both ends, as Java does, and no-break spaces. */
kt_span kt_trim(kt_span span);

/* Takes the next trimmed item off the front of `rest`, skipping empty ones. False at the end. */
bool kt_list_next(kt_span *rest, char separator, kt_span *item);

bool kt_starts_with(const char *text, const char *prefix);
bool kt_ends_with(const char *text, const char *suffix);

/* Each accepts the whole span or nothing, whatever the locale. Integers are decimal. */
bool kt_parse_int(kt_span span, int64_t min, int64_t max, int64_t *out);
bool kt_parse_double(kt_span span, double *out); /* finite */
bool kt_parse_bool(kt_span span, bool *out);     /* true or false, in any case */

/* The length of the first character, or 0 if the bytes do not start with well-formed UTF-8. */
size_t kt_utf8_decode(const void *data, size_t len, uint32_t *code_point);
bool kt_utf8_valid(const void *data, size_t len);
void kt_utf8_append(kt_buffer *out, uint32_t code_point);

/* Appends the bytes, with controls, direction overrides and malformed UTF-8 written as \xNN. */
void kt_append_printable(kt_buffer *out, const void *data, size_t len);

/* The same for a message: at most a line's worth, ending in "..." when cut. */
typedef struct {
    char text[256];
} kt_shown;

kt_shown kt_show(kt_span span);

/* As an argument to printf; it lasts until the end of the full expression. */
#define KT_SHOW(string) (kt_show(kt_span_of(string)).text)
