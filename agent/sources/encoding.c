#include "agent/sources/encoding.h"

#include <errno.h>
#include <strings.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
    OUTPUT_STEP = 4096,
};

bool kt_encoding_is_utf8(const char *name)
{
    return strcasecmp(name, "UTF-8") == 0 || strcasecmp(name, "UTF8") == 0;
}

bool kt_encoding_open(const char *name, iconv_t *to_utf8)
{
    *to_utf8 = iconv_open("UTF-8", name);
    return (intptr_t)*to_utf8 != -1;
}

/* With no `from`, it flushes. */
static int run(iconv_t converter, char **from, size_t *left, kt_buffer *out)
{
    int problem;
    do {
        size_t room = OUTPUT_STEP + *left;
        char *to = kt_buffer_reserve(out, room);
        if (!to)
            return ENOMEM;
        problem = iconv(converter, from, left, &to, &room) == (size_t)-1 ? errno : 0;
        out->len = (size_t)(to - out->data);
    } while (problem == E2BIG);
    return problem;
}

int kt_encoding_step(iconv_t converter, kt_span *from, kt_buffer *out)
{
    return from->len ? run(converter, (char **)&from->at, &from->len, out) : 0;
}

void kt_encoding_finish(iconv_t converter, kt_buffer *out)
{
    (void)run(converter, NULL, &(size_t){0}, out);
}

void kt_encoding_convert(iconv_t to_utf8, kt_span text, kt_buffer *out)
{
    while (kt_encoding_step(to_utf8, &text, out) != 0 && !out->failed && text.len > 0) {
        kt_utf8_append(out, REPLACEMENT_CHARACTER);
        text = (kt_span){text.at + 1, text.len - 1};
    }
    kt_encoding_finish(to_utf8, out);
}

bool kt_encoding_review_known(kt_review *review, const char *property, const char *name)
{
    iconv_t to_utf8;
    if (kt_encoding_open(name, &to_utf8))
        return iconv_close(to_utf8) == 0;
    kt_review_fault(review, property, "'%s' is not a character set that 'iconv -l' lists",
                    KT_SHOW(name));
    return false;
}

void kt_encoding_review(kt_review *review, const char *property, const char *name)
{
    static const char probe[] = "a\r\nb";
    iconv_t to_utf8;
    if (kt_encoding_is_utf8(name) || !kt_encoding_review_known(review, property, name) ||
        !kt_encoding_open(name, &to_utf8))
        return;
    kt_buffer converted = {0};
    kt_encoding_convert(to_utf8, kt_span_of(probe), &converted);
    if (!kt_span_is(kt_span_of(kt_buffer_text(&converted)), probe))
        kt_review_fault(review, property,
                        "%s does not end lines as ASCII does; convert the text to UTF-8 first",
                        KT_SHOW(name));
    kt_buffer_free(&converted);
    iconv_close(to_utf8);
}
