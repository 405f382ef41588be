#include "agent/escapes.h"

#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LAST_MS INT64_C(253402300799999) /* the end of the year 9999 */

typedef enum {
    PIECE_TEXT,
    PIECE_TIME,
    PIECE_HEADER,
    PIECE_HOST,
} piece_kind;

typedef struct {
    piece_kind kind;
    kt_span whole;
    kt_span name; /* within the brackets, or the letter */
} piece;

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* A percent sign that starts no escape is text. */
static piece piece_at(const char *at)
{
    if (at[0] == '%' && (is_word(at[1]) || at[1] == '%'))
        return (piece){PIECE_TIME, {at, 2}, {at + 1, 1}};
    if (at[0] == '%' && (at[1] == '{' || at[1] == '[')) {
        bool header = at[1] == '{';
        size_t len = 0;
        while (is_word(at[2 + len]) || (header && (at[2 + len] == '.' || at[2 + len] == '-')))
            len++;
        if (len > 0 && at[2 + len] == (header ? '}' : ']'))
            return (piece){header ? PIECE_HEADER : PIECE_HOST, {at, len + 3}, {at + 2, len}};
    }
    return (piece){.kind = PIECE_TEXT, .whole = {at, 1 + strcspn(at + 1, "%")}};
}

static bool next_piece(const char **rest, piece *out)
{
    if (!**rest)
        return false;
    *out = piece_at(*rest);
    *rest += out->whole.len;
    return true;
}

size_t kt_escapes_plain_len(const char *pattern)
{
    size_t len = 0;
    for (piece next; next_piece(&pattern, &next) && next.kind == PIECE_TEXT;)
        len += next.whole.len;
    return len;
}

bool kt_escapes_present(const char *pattern)
{
    return pattern[kt_escapes_plain_len(pattern)] != '\0';
}

int64_t kt_escapes_time_step_ms(const char *pattern)
{
    int64_t step = 0;
    for (piece next; step != 1 && next_piece(&pattern, &next);)
        if (next.kind == PIECE_TIME && *next.name.at != '%')
            step = *next.name.at == 't' ? 1 : 1000;
    return step;
}

kt_status kt_escapes_outline(const char *pattern, char stand_in, kt_buffer *out, kt_error *err)
{
    for (piece next; next_piece(&pattern, &next);) {
        if (next.kind == PIECE_HOST && !kt_span_is_nocase(next.name, "localhost") &&
            !kt_span_is_nocase(next.name, "IP") && !kt_span_is_nocase(next.name, "FQDN"))
            return kt_fail(err, KT_EINVAL, "%.*s is unknown; use %%[localhost], %%[IP] or %%[FQDN]",
                           KT_SPAN_ARGS(next.whole));
        if (next.kind == PIECE_TEXT)
            kt_buffer_append(out, next.whole.at, next.whole.len);
        else
            kt_buffer_putc(out, stand_in);
    }
    return KT_OK;
}

static kt_status add_host(kt_span which, kt_buffer *out, kt_error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) < 0)
        return kt_fail_errno(err, errno, "cannot get this host's name");
    if (kt_span_is_nocase(which, "localhost")) {
        kt_buffer_puts(out, host);
        return KT_OK;
    }
    char text[NI_MAXHOST];
    struct addrinfo *found = NULL;
    int rc = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (rc == 0) {
        const struct addrinfo *best = found; /* Java prefers IPv4 */
        while (best->ai_family != AF_INET && best->ai_next)
            best = best->ai_next;
        rc = getnameinfo(best->ai_addr, best->ai_addrlen, text, sizeof text, NULL, 0,
                         kt_span_is_nocase(which, "IP") ? NI_NUMERICHOST : 0);
        freeaddrinfo(found);
    }
    if (rc != 0)
        return kt_fail(err, KT_ENOTFOUND, "cannot resolve this host's name, %s: %s", host,
                       gai_strerror(rc));
    kt_buffer_puts(out, text);
    return KT_OK;
}

kt_status kt_escapes_bind_host(const char *pattern, kt_buffer *out, kt_error *err)
{
    kt_status rc = KT_OK;
    for (piece next; rc == KT_OK && next_piece(&pattern, &next);) {
        if (next.kind == PIECE_HOST)
            rc = add_host(next.name, out, err);
        else
            kt_buffer_append(out, next.whole.at, next.whole.len);
    }
    return rc == KT_OK && out->failed ? kt_fail_nomem(err) : rc;
}

kt_status kt_escapes_timestamp(const kt_event *event, int64_t *ms, kt_error *err)
{
    const kt_span *stamp = kt_event_header_value(event, "timestamp");
    if (!stamp)
        return kt_fail(err, KT_EINVAL, "the event has no timestamp header");
    if (!kt_parse_int(*stamp, 0, LAST_MS, ms))
        return kt_fail(err, KT_EINVAL, "the timestamp header is \"%s\", not epoch milliseconds",
                       kt_show(*stamp).text);
    return KT_OK;
}

typedef struct {
    bool known;
    int64_t ms;
    int64_t rounded_s;
    struct tm local; /* of that */
} moment;

static int64_t round_down(int64_t epoch_s, const kt_escape_calendar *calendar)
{
    int64_t unit = calendar->round_unit_s;
    int32_t offset = kt_time_zone_offset(calendar->zone, epoch_s);
    int64_t cycle = unit * (unit == 3600 ? 24 : 60);
    int64_t within = ((epoch_s + offset) % cycle + cycle) % cycle;
    int64_t wall = epoch_s + offset - within % (unit * calendar->round_value);
    /* Summer time may have begun or ended in between; it is the wall clock that is rounded. */
    return wall - kt_time_zone_offset(calendar->zone, wall - offset);
}

static moment moment_at(int64_t ms, const kt_escape_calendar *calendar)
{
    moment when = {.known = true, .ms = ms, .rounded_s = ms / 1000};
    if (calendar->round_unit_s)
        when.rounded_s = round_down(when.rounded_s, calendar);
    int32_t offset = kt_time_zone_offset(calendar->zone, when.rounded_s);
    gmtime_r(&(time_t){when.rounded_s + offset}, &when.local);
    when.local.tm_gmtoff = offset;
    return when;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void add_time(char letter, const moment *when, kt_buffer *out)
{
    static const char *const formats[UCHAR_MAX + 1] = {
        ['Y'] = "%Y",  ['y'] = "%y",
        ['m'] = "%m",  ['d'] = "%d",
        ['H'] = "%H",  ['I'] = "%I",
        ['M'] = "%M",  ['S'] = "%S",
        ['j'] = "%j",  ['a'] = "%a",
        ['A'] = "%A",  ['b'] = "%b",
        ['B'] = "%B",  ['p'] = "%p",
        ['z'] = "%z",  ['D'] = "%D",
        ['%'] = "%%",  ['e'] = "%-d",
        ['n'] = "%-m", ['k'] = "%-H",
        ['l'] = "%-I", ['c'] = "%a %b %-d %H:%M:%S %Y",
    };
    const char *format = formats[(unsigned char)letter];
    char text[64];
    if (letter == 't' || letter == 's')
        kt_buffer_printf(out, "%" PRId64, letter == 't' ? when->ms : when->rounded_s);
    else if (format)
        kt_buffer_append(out, text, strftime(text, sizeof text, format, &when->local));
}
#pragma GCC diagnostic pop

static void add_header(kt_span name, const kt_event *event, kt_buffer *out)
{
    for (size_t i = 0; i < event->header_count; i++) {
        const kt_event_header *header = &event->headers[i];
        if (header->name.len == name.len && memcmp(header->name.at, name.at, name.len) == 0)
            kt_buffer_append(out, header->value.at, header->value.len);
    }
}

kt_status kt_escapes_expand(const char *pattern, const kt_event *event, kt_buffer *out,
                            kt_error *err)
{
    moment when = {0};
    for (piece next; next_piece(&pattern, &next);) {
        if (next.kind == PIECE_TIME && !when.known) {
            if (kt_escapes_timestamp(event, &when.ms, err) != KT_OK)
                return kt_wrap(err, KT_EINVAL, "cannot expand %.*s", KT_SPAN_ARGS(next.whole));
            when = moment_at(when.ms, &(kt_escape_calendar){0});
        }
        if (next.kind == PIECE_TIME)
            add_time(*next.name.at, &when, out);
        else if (next.kind == PIECE_HEADER)
            add_header(next.name, event, out);
        else
            kt_buffer_append(out, next.whole.at, next.whole.len);
    }
    return out->failed ? kt_fail_nomem(err) : KT_OK;
}

void kt_escapes_bind_time(const char *pattern, int64_t ms, const kt_escape_calendar *calendar,
                          kt_buffer *out)
{
    moment when = moment_at(ms, calendar);
    for (piece next; next_piece(&pattern, &next);) {
        if (next.kind == PIECE_TIME)
            add_time(*next.name.at, &when, out);
        else if (next.kind == PIECE_HEADER)
            kt_buffer_printf(out, "%c%.*s%c", '\0', KT_SPAN_ARGS(next.name), '\0');
        else
            kt_buffer_append(out, next.whole.at, next.whole.len);
    }
    kt_buffer_putc(out, '\0');
}
