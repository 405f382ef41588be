/*
 * librdkafka tells why a connection failed only in prose, and only its log delivers that without
 * polling. A line that no phrase below matches is still reported, in librdkafka's own words.
 */
#include "cluster/failure.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* The first match wins. */
static const struct {
    const char *phrase;
    kt_cause cause;
} phrases[] = {
    {"Failed to resolve", KT_CAUSE_DNS},
    {"Connection refused", KT_CAUSE_REFUSED},
    {"Connection setup timed out", KT_CAUSE_SILENT},
    {"ApiVersionRequest failed: Local: Timed out", KT_CAUSE_SILENT},
    {"Invalid response size 3525", KT_CAUSE_NEEDS_TLS}, /* a TLS alert, read as a length */
    {"Invalid response size", KT_CAUSE_HUNG_UP},
    {"certificate verify failed", KT_CAUSE_BROKER_CERTIFICATE},
    {"alert bad certificate", KT_CAUSE_CLIENT_CERTIFICATE},
    {"alert certificate", KT_CAUSE_CLIENT_CERTIFICATE},
    {"alert unknown ca", KT_CAUSE_CLIENT_CERTIFICATE},
    {"alert handshake failure", KT_CAUSE_TLS},
    {"alert protocol version", KT_CAUSE_TLS},
    {"wrong version number", KT_CAUSE_TLS_HUNG_UP},
    {"in state SSL_HANDSHAKE", KT_CAUSE_TLS_HUNG_UP},
    {"Request not valid in current SASL state", KT_CAUSE_NO_SASL},
    {"Unsupported SASL mechanism", KT_CAUSE_MECHANISM},
    {"SASL authentication error: SaslAuthenticateRequest failed: Local", KT_CAUSE_OTHER},
    {"SASL authentication error", KT_CAUSE_LOGIN},
    {"Failed to initialize SASL", KT_CAUSE_LOGIN},
    {"in state APIVERSION_QUERY", KT_CAUSE_HUNG_UP},
};

static kt_cause classify(const char *text)
{
    for (size_t i = 0; i < KT_COUNT(phrases); i++) {
        if (strstr(text, phrases[i].phrase))
            return phrases[i].cause;
    }
    bool closed = strstr(text, "Disconnected") || strstr(text, "Connection reset");
    return closed && strstr(text, "in state UP") ? KT_CAUSE_DROPPED : KT_CAUSE_OTHER;
}

/* "ssl://host:9093/1", "host:9092/bootstrap" or "host:9092". */
static bool read_broker_name(const char *name, const char *end, kt_failure *out)
{
    const char *slash = memrchr(name, '/', (size_t)(end - name));
    out->broker_id = -1;
    if (slash && slash > name && slash[-1] != '/') {
        long id = slash[1] >= '0' && slash[1] <= '9' ? strtol(slash + 1, NULL, 10) : -1;
        out->broker_id = id <= INT32_MAX ? (int32_t)id : -1;
        end = slash;
    }
    return kt_address_parse(&out->address, name, (size_t)(end - name), 0);
}

/* Leaves out the closing "(after 3ms in state X)". Part of the text is the peer's. */
static void copy_detail(const char *text, kt_failure *out)
{
    const char *timing = strstr(text, " (after ");
    size_t len = timing ? (size_t)(timing - text) : strlen(text);
    if (len >= sizeof out->detail)
        len = sizeof out->detail - 1;
    for (size_t i = 0; i < len; i++)
        out->detail[i] = (char)(text[i] >= ' ' && text[i] < 0x7f ? text[i] : '?');
    out->detail[len] = '\0';
}

bool kt_failure_parse(const char *line, kt_failure *out)
{
    *out = (kt_failure){0};
    /* The broker's name may follow others: "[thrd:main]: GroupCoordinator: host:9092: ...". */
    for (int names = 0; names < 4; names++) {
        const char *end = strstr(line, ": ");
        if (!end)
            return false;
        bool is_thread = strncmp(line, "[thrd:", strlen("[thrd:")) == 0;
        bool found = !is_thread && read_broker_name(line, end, out);
        line = end + 2;
        if (found) {
            out->cause = classify(line);
            copy_detail(line, out);
            return out->cause != KT_CAUSE_OTHER || !strstr(line, "in state UP");
        }
    }
    return false;
}
