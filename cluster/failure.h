/* One failed connection to a broker: reading it from librdkafka's log, and wording it. */
#pragma once

#include "cluster/address.h"
#include "cluster/probe.h"
#include "cluster/settings.h"

/* From the least telling to the most. */
typedef enum {
    KT_CAUSE_OTHER,
    KT_CAUSE_SILENT,
    KT_CAUSE_REFUSED,
    KT_CAUSE_DNS,
    KT_CAUSE_HUNG_UP,     /* at Kafka's first request */
    KT_CAUSE_TLS_HUNG_UP, /* during the TLS handshake */
    KT_CAUSE_DROPPED,     /* after the handshakes, which is all that a missing login shows */
    /* Trying again cannot cure the rest. */
    KT_CAUSE_NEEDS_TLS,
    KT_CAUSE_NO_SASL,
    KT_CAUSE_TLS,
    KT_CAUSE_CLIENT_CERTIFICATE,
    KT_CAUSE_BROKER_CERTIFICATE,
    KT_CAUSE_MECHANISM,
    KT_CAUSE_LOGIN
} kt_cause;

typedef struct {
    kt_address address;
    int32_t broker_id; /* -1 when only the address is known */
    kt_cause cause;
    int x509_error;   /* OpenSSL's reason for KT_CAUSE_BROKER_CERTIFICATE, or 0 */
    char detail[320]; /* librdkafka's words, made safe to print */
    int64_t since_ms; /* the first failure since the address last worked */
    int64_t latest_ms;
} kt_failure;

/* What else the wording depends on. */
typedef struct {
    const kt_security_settings *security;
    int rdkafka_version; /* 0 under the direct engine */
    bool advertised;     /* the address came from the cluster, not from the user */
    kt_peer peer;
} kt_failure_context;

/*
 * Reads a line of the FAIL facility, leaving the times zero. False if it names no address, or only
 * reports slow requests on a connection that works.
 */
bool kt_failure_parse(const char *line, kt_failure *out);

static inline bool kt_failure_is_final(const kt_failure *failure)
{
    return failure->cause >= KT_CAUSE_NEEDS_TLS;
}

/* Names the address, the cause and the remedy. KT_EAUTH if it is final, else KT_EUNREACHABLE. */
kt_status kt_failure_explain(const kt_failure *failure, const kt_failure_context *context,
                             kt_error *err);
