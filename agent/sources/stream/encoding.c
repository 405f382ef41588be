#include "agent/sources/stream/encoding.h"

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

void kt_encoding_convert(iconv_t to_utf8, kt_span text, kt_buffer *out)
{
    char *in = (char *)text.at;
    for (bool flushed = false; !flushed;) {
        size_t room = OUTPUT_STEP;
        char *to = kt_buffer_reserve(out, room);
        if (!to)
            return;
        flushed = text.len == 0;
        size_t result = iconv(to_utf8, flushed ? NULL : &in, &text.len, &to, &room);
        out->len += OUTPUT_STEP - room;
        if (result == (size_t)-1 && errno != E2BIG && text.len > 0) {
            kt_utf8_append(out, REPLACEMENT_CHARACTER);
            in++;
            text.len--;
        }
    }
}

void kt_encoding_review(kt_review *review, const char *property, const char *name)
{
    static const char probe[] = "a\r\nb";
    if (kt_encoding_is_utf8(name))
        return;
    iconv_t to_utf8;
    if (!kt_encoding_open(name, &to_utf8)) {
        kt_review_fault(review, property, "'%s' is not a character set that 'iconv -l' lists",
                        KT_SHOW(name));
        return;
    }
    kt_buffer converted = {0};
    kt_encoding_convert(to_utf8, kt_span_of(probe), &converted);
    if (!kt_span_is(kt_span_of(kt_buffer_text(&converted)), probe))
        kt_review_fault(review, property,
                        "%s does not end lines as ASCII does; convert the text to UTF-8 first",
                        KT_SHOW(name));
    kt_buffer_free(&converted);
    iconv_close(to_utf8);
}
