/* The bytes of an HTTP response. */
#include "net/http_parts.h"

#include "base/error.h"

#include <time.h>

static const char *phrase_of(int status)
{
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {200, "OK"},
        {400, "Bad Request"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {413, "Content Too Large"},
        {415, "Unsupported Media Type"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {501, "Not Implemented"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < KT_COUNT(phrases); i++) {
        if (phrases[i].status == status)
            return phrases[i].phrase;
    }
    return "";
}

/* strftime's names follow the locale. */
static void append_date(kt_buffer *out)
{
    struct tm now;
    if (gmtime_r(&(time_t){time(NULL)}, &now))
        kt_buffer_printf(out, "Date: %.3s, %02d %.3s %d %02d:%02d:%02d GMT\r\n",
                         &"SunMonTueWedThuFriSat"[now.tm_wday * 3L], now.tm_mday,
                         &"JanFebMarAprMayJunJulAugSepOctNovDec"[now.tm_mon * 3L],
                         now.tm_year + 1900, now.tm_hour, now.tm_min, now.tm_sec);
}

void kt_http_format(kt_buffer *out, const kt_http_response *response, bool with_body, bool last)
{
    kt_buffer_printf(out, "HTTP/1.1 %d %s\r\n", response->status, phrase_of(response->status));
    append_date(out);
    kt_buffer_printf(out,
                     "Content-Type: %s\r\nContent-Length: %zu\r\nConnection: %s\r\n"
                     "X-Content-Type-Options: nosniff\r\n%s\r\n",
                     response->content_type ? response->content_type : "text/plain; charset=utf-8",
                     response->body.len, last ? "close" : "keep-alive",
                     response->headers ? response->headers : "");
    if (with_body && response->body.len > 0)
        kt_buffer_append(out, response->body.at, response->body.len);
}
