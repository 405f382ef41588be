#include "tools/produce/decoder.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t len;
    const char *encoding;
    enum {
        DROP,
        CONVERT,
        REFUSE
    } action;
} byte_order_mark;

/* UTF-32LE's mark begins with UTF-16LE's, so it comes first. */
static const byte_order_mark marks[] = {
    {"\xFF\xFE\0\0", 4, "UTF-32LE", REFUSE}, {"\0\0\xFE\xFF", 4, "UTF-32BE", REFUSE},
    {"\xFF\xFE", 2, "UTF-16LE", CONVERT},    {"\xFE\xFF", 2, "UTF-16BE", CONVERT},
    {"\xEF\xBB\xBF", 3, "UTF-8", DROP},
};

enum {
    SAMPLE_MIN = 8,
    SAMPLE_MAX = 256
};

static kt_status hold_more(kt_decoder *decoder, kt_error *err)
{
    decoder->end -= decoder->start;
    memmove(decoder->held, decoder->held + decoder->start, decoder->end);
    decoder->start = 0;

    size_t len = 0;
    kt_status rc = decoder->source.read(decoder->source.context, decoder->held + decoder->end,
                                        sizeof decoder->held - decoder->end, &len, err);
    if (rc != KT_OK)
        return rc;
    decoder->end += len;
    decoder->at_end = len == 0;
    return KT_OK;
}

/* A leading NUL is never waited on: it may be a delimiter, and its line must leave at once. */
static bool may_become_mark(const kt_decoder *decoder)
{
    for (size_t i = 0; i < KT_COUNT(marks); i++) {
        if (marks[i].bytes[0] != '\0' && decoder->end < marks[i].len &&
            memcmp(decoder->held, marks[i].bytes, decoder->end) == 0)
            return true;
    }
    return false;
}

static const byte_order_mark *find_mark(const kt_decoder *decoder)
{
    for (size_t i = 0; i < KT_COUNT(marks); i++) {
        if (decoder->end >= marks[i].len &&
            memcmp(decoder->held, marks[i].bytes, marks[i].len) == 0)
            return &marks[i];
    }
    return NULL;
}

/* Whether at least three in four of the first 16-bit units are ASCII text. */
static bool looks_like_utf16(const kt_decoder *decoder, size_t low_byte)
{
    size_t units = (decoder->end < SAMPLE_MAX ? decoder->end : SAMPLE_MAX) / 2;
    size_t ascii = 0;
    for (size_t i = 0; i < units; i++) {
        unsigned char low = (unsigned char)decoder->held[2 * i + low_byte];
        bool is_text = (low >= ' ' && low <= '~') || (low >= '\t' && low <= '\r');
        ascii += is_text && decoder->held[2 * i + 1 - low_byte] == '\0';
    }
    return decoder->end >= SAMPLE_MIN && 4 * ascii >= 3 * units;
}

static kt_status refuse(const char *verdict, const char *encoding, kt_error *err)
{
    return kt_fail(err, KT_EUNSUPPORTED,
                   "the text %s %s; convert it with 'iconv -f %s -t UTF-8', or send its bytes as "
                   "they are with --raw",
                   verdict, encoding, encoding);
}

static kt_status follow_mark(kt_decoder *decoder, const byte_order_mark *mark, kt_error *err)
{
    decoder->start = mark->len;
    if (mark->action == DROP)
        return KT_OK;
    if (mark->action == REFUSE)
        return refuse("is", mark->encoding, err);
    decoder->converter = iconv_open("UTF-8", mark->encoding);
    if ((intptr_t)decoder->converter == -1)
        return refuse("is", mark->encoding, err);
    decoder->encoding = mark->encoding;
    return KT_OK;
}

static kt_status start(kt_decoder *decoder, kt_error *err)
{
    decoder->started = true;
    while (!decoder->at_end && may_become_mark(decoder)) {
        kt_status rc = hold_more(decoder, err);
        if (rc != KT_OK)
            return rc;
    }
    const byte_order_mark *mark = find_mark(decoder);
    if (mark)
        return follow_mark(decoder, mark, err);
    if (decoder->nul_ends_lines)
        return KT_OK;
    if (looks_like_utf16(decoder, 0))
        return refuse("has no byte-order mark but looks like", "UTF-16LE", err);
    if (looks_like_utf16(decoder, 1))
        return refuse("has no byte-order mark but looks like", "UTF-16BE", err);
    return KT_OK;
}

/* What precedes a damaged character is passed on first, so the error falls on the right line. */
static kt_status convert(kt_decoder *decoder, char *buffer, size_t room, size_t *len, kt_error *err)
{
    for (;;) {
        char *in = decoder->held + decoder->start;
        size_t in_left = decoder->end - decoder->start;
        char *out = buffer;
        size_t out_left = room;
        bool damaged = iconv(decoder->converter, &in, &in_left, &out, &out_left) == (size_t)-1 &&
                       errno == EILSEQ;
        decoder->start = decoder->end - in_left;
        *len = room - out_left;
        if (*len > 0 || (decoder->at_end && in_left == 0))
            return KT_OK;
        if (damaged || decoder->at_end)
            return kt_fail(err, KT_ECORRUPT, "the %s text has %s", decoder->encoding,
                           damaged ? "an unpaired surrogate" : "half a character at its end");
        kt_status rc = hold_more(decoder, err);
        if (rc != KT_OK)
            return rc;
    }
}

static kt_status decode(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    kt_decoder *decoder = context;
    kt_status rc = decoder->started ? KT_OK : start(decoder, err);
    if (rc != KT_OK)
        return rc;
    if (decoder->encoding)
        return convert(decoder, buffer, room, len, err);

    size_t held = decoder->end - decoder->start;
    if (held == 0 && !decoder->at_end)
        return decoder->source.read(decoder->source.context, buffer, room, len, err);
    *len = held < room ? held : room;
    memcpy(buffer, decoder->held + decoder->start, *len);
    decoder->start += *len;
    return KT_OK;
}

kt_stream kt_decoder_stream(kt_decoder *decoder)
{
    return (kt_stream){decode, decoder};
}

void kt_decoder_clear(kt_decoder *decoder)
{
    if (decoder->encoding)
        iconv_close(decoder->converter);
    decoder->encoding = NULL;
}
