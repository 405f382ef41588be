/* One connection to a syslogtcp source. The loop's thread only. */
#pragma once

#include "agent/sources/syslog/intake.h"
#include "net/listener.h"

#include <openssl/ssl.h>
#include <sys/queue.h>

typedef struct kt_syslog_peer kt_syslog_peer;

/* What a source's connections share. */
typedef struct {
    kt_syslog_intake intake;
    struct event_base *loop;
    SSL_CTX *tls; /* NULL for none */
    int64_t tls_failures;
    int64_t next_tls_warning_ms;
    LIST_HEAD(, kt_syslog_peer) peers;
    char input[64 << 10];
} kt_syslog_service;

/* A kt_accept_fn whose context is a kt_syslog_service. */
void kt_syslog_peer_accept(void *context, int fd, const kt_endpoint *from);

/* Takes the messages that have already arrived, then closes every connection. */
void kt_syslog_peers_finish(kt_syslog_service *service);
