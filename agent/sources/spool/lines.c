#include "agent/sources/spool/lines.h"

#include "agent/sources/encoding.h"
#include "base/error.h"
#include "protocol/crc32c.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 * 1024,
    WIDEST_CHARACTER = 4, /* in UTF-8 */
};

static bool is_open(iconv_t converter)
{
    return converter && (intptr_t)converter != -1;
}

static void drop_front(kt_buffer *buffer, size_t len)
{
    buffer->len -= len;
    if (len > 0)
        memmove(buffer->data, buffer->data + len, buffer->len);
}

/* As kt_encoding_step. glibc would let code points beyond Unicode's pass. */
static int copy_utf8(kt_span *from, kt_buffer *out)
{
    size_t valid = 0;
    for (uint32_t code_point; valid < from->len;) {
        bool ascii = (uint8_t)from->at[valid] < 0x80;
        size_t width = ascii ? 1 : kt_utf8_decode(from->at + valid, from->len - valid, &code_point);
        if (width == 0)
            break;
        valid += width;
    }
    kt_buffer_append(out, from->at, valid);
    *from = (kt_span){from->at + valid, from->len - valid};
    if (from->len == 0)
        return 0;
    return from->len < WIDEST_CHARACTER ? EINVAL : EILSEQ;
}

/* How many bytes one replacement character stands for. */
static size_t bad_bytes(const kt_spool_lines *lines, kt_span rest)
{
    if (!lines->is_utf8)
        return strncasecmp(lines->charset, "UTF-16", 6) == 0 && rest.len > 1 ? 2 : 1;
    uint8_t lead = (uint8_t)rest.at[0];
    size_t most = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3, count = 1;
    while (count < most && count < rest.len && ((uint8_t)rest.at[count] & 0xc0) == 0x80)
        count++;
    return count;
}

static void decode(kt_spool_lines *lines)
{
    kt_span rest = {lines->raw.data, lines->raw.len};
    while (rest.len > 0) {
        int problem = lines->is_utf8 ? copy_utf8(&rest, &lines->text)
                                     : kt_encoding_step(lines->decoder, &rest, &lines->text);
        if (problem != EILSEQ && !(problem == EINVAL && lines->at_end))
            break;
        if (lines->policy == KT_DECODE_FAIL) {
            lines->undecodable = lines->at_end = true;
            break;
        }
        if (lines->policy == KT_DECODE_REPLACE)
            kt_utf8_append(&lines->text, 0xfffd);
        size_t skipped = bad_bytes(lines, rest);
        rest = (kt_span){rest.at + skipped, rest.len - skipped};
    }
    if (lines->at_end)
        kt_encoding_finish(lines->decoder, &lines->text);
    drop_front(&lines->raw, lines->raw.len - rest.len);
}

static kt_status fill(kt_spool_lines *lines, kt_error *err)
{
    lines->mark = kt_spool_lines_mark(lines);
    drop_front(&lines->text, lines->taken);
    lines->taken = 0;

    char *room = kt_buffer_reserve(&lines->raw, BLOCK_BYTES);
    if (!room || !kt_buffer_reserve(&lines->text, 1))
        return kt_fail_nomem(err);
    ssize_t got = pread(lines->fd, room, BLOCK_BYTES, lines->read);
    if (got < 0)
        return kt_fail_errno(err, errno, "cannot read at byte %" PRId64, lines->read);
    lines->read += got;
    lines->raw.len += (size_t)got;
    lines->at_end = got == 0;
    decode(lines);
    return lines->text.failed ? kt_fail_nomem(err) : KT_OK;
}

static kt_status skip_to(kt_spool_lines *lines, int64_t offset, kt_error *err)
{
    while (lines->mark.offset + (int64_t)lines->text.len < offset && !lines->at_end) {
        lines->taken = lines->text.len;
        kt_status rc = fill(lines, err);
        if (rc != KT_OK)
            return rc;
    }
    size_t wanted = (size_t)(offset - lines->mark.offset);
    lines->taken = wanted < lines->text.len ? wanted : lines->text.len;
    return KT_OK;
}

/* Without a byte-order mark, Java reads UTF-16 as big-endian, and glibc as the machine's order. */
static const char *source_charset(const kt_spool_lines *lines)
{
    char mark[2];
    if (strcasecmp(lines->charset, "UTF-16") != 0 || pread(lines->fd, mark, 2, 0) != 2)
        return lines->charset;
    bool marked = memcmp(mark, "\xff\xfe", 2) == 0 || memcmp(mark, "\xfe\xff", 2) == 0;
    return marked ? lines->charset : "UTF-16BE";
}

static kt_status start_afresh(kt_spool_lines *lines, kt_error *err)
{
    kt_spool_lines_clear(lines);
    lines->is_utf8 = kt_encoding_is_utf8(lines->charset);
    if (!kt_encoding_open(source_charset(lines), &lines->decoder))
        return kt_fail_errno(err, errno, "cannot decode %s", lines->charset);
    return fill(lines, err);
}

kt_status kt_spool_lines_start(kt_spool_lines *lines, kt_spool_mark resume, kt_error *err)
{
    kt_status rc;
    if ((rc = start_afresh(lines, err)) != KT_OK ||
        (rc = skip_to(lines, resume.offset, err)) != KT_OK)
        return rc;
    kt_spool_mark reached = kt_spool_lines_mark(lines);
    bool same = reached.offset == resume.offset && reached.crc == resume.crc;
    return same ? KT_OK : start_afresh(lines, err);
}

/* The bytes of the first `characters`, counted in UTF-16 units as by Java; 0 if there are fewer. */
static size_t bytes_of(kt_span text, int64_t characters)
{
    if ((int64_t)text.len < characters)
        return 0;
    size_t at = 0;
    while (at < text.len && characters > 0) {
        uint8_t lead = (uint8_t)text.at[at];
        at += lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
        characters -= lead < 0xf0 ? 1 : 2;
    }
    return characters > 0 || at > text.len ? 0 : at;
}

static bool cut_line(kt_spool_lines *lines, kt_span *line)
{
    kt_span text = {lines->text.data + lines->taken, lines->text.len - lines->taken};
    size_t longest = (size_t)lines->max_characters * WIDEST_CHARACTER;
    const char *end = memchr(text.at, '\n', text.len < longest ? text.len : longest);
    if (end)
        text.len = (size_t)(end - text.at);
    size_t full = bytes_of(text, lines->max_characters);
    if (!full && !end)
        return false;
    *line = (kt_span){text.at, full ? full : text.len};
    lines->taken += full ? full : text.len + 1;
    return true;
}

kt_status kt_spool_lines_next(kt_spool_lines *lines, kt_span *line, kt_error *err)
{
    *line = (kt_span){0};
    while (!cut_line(lines, line)) {
        if (lines->undecodable)
            return kt_fail(err, KT_ECORRUPT,
                           "byte %" PRId64
                           " is not %s; set inputCharset, or decodeErrorPolicy = REPLACE",
                           lines->read - (int64_t)lines->raw.len, lines->charset);
        if (lines->at_end)
            return KT_OK;
        kt_status rc = fill(lines, err);
        if (rc != KT_OK)
            return rc;
    }
    return KT_OK;
}

kt_span kt_spool_lines_rest(kt_spool_lines *lines)
{
    kt_span rest = {lines->text.data + lines->taken, lines->text.len - lines->taken};
    lines->taken = lines->text.len;
    return rest;
}

kt_spool_mark kt_spool_lines_mark(const kt_spool_lines *lines)
{
    kt_spool_mark mark = lines->mark;
    if (lines->taken > 0)
        mark.crc = kt_crc32c(mark.crc, lines->text.data, lines->taken);
    mark.offset += (int64_t)lines->taken;
    return mark;
}

void kt_spool_lines_clear(kt_spool_lines *lines)
{
    if (is_open(lines->decoder))
        (void)iconv_close(lines->decoder);
    kt_buffer_free(&lines->raw);
    kt_buffer_free(&lines->text);
    *lines = (kt_spool_lines){.fd = lines->fd,
                              .charset = lines->charset,
                              .policy = lines->policy,
                              .max_characters = lines->max_characters};
}

void kt_spool_encode(iconv_t encoder, kt_span text, kt_buffer *out)
{
    while (kt_encoding_step(encoder, &text, out) == EILSEQ) {
        (void)kt_encoding_step(encoder, &(kt_span){"?", 1}, out);
        uint32_t code_point;
        size_t width = kt_utf8_decode(text.at, text.len, &code_point);
        width = width ? width : 1;
        text = (kt_span){text.at + width, text.len - width};
    }
    kt_encoding_finish(encoder, out);
}
