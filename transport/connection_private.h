/* What the files behind connection.h share. */
#pragma once

#include "transport/connection.h"
#include "transport/greeting.h"
#include "transport/inbox.h"
#include "transport/tls.h"

struct kt_dialer {
    const kt_settings *settings;
    kt_tls_context tls; /* zeroed without TLS */
};

typedef enum {
    KT_PHASE_CONNECTING,
    KT_PHASE_SECURING,
    KT_PHASE_GREETING,
    KT_PHASE_READY,
    KT_PHASE_FAILED
} kt_phase;

struct kt_connection {
    const kt_dialer *dialer;
    kt_phase phase;
    int64_t setup_deadline;
    int64_t login_due; /* KT_NEVER unless the broker limits the session */
    kt_socket socket;
    kt_tls *tls; /* NULL without TLS */
    kt_greeting greeting;
    kt_inbox inbox;

    /* The request that is being written: pieces[next_piece..piece_count), none of them empty. */
    struct iovec *pieces;
    size_t next_piece, piece_count, piece_capacity;
    size_t unsent;

    size_t awaited;    /* answers that the owner has yet to take */
    bool has_answered; /* anything after the greeting */
    kt_failure failure;
};

/* Ends it, for the cause that is in `failure` by now. */
void kt_connection_abandon(kt_connection *connection);

/* Ends it after KT_IO_CLOSED or KT_IO_FAILED. */
void kt_connection_lose(kt_connection *connection, kt_io outcome);

/* Each moves what it can without blocking, and may end the connection. */
void kt_connection_write(kt_connection *connection);
void kt_connection_read(kt_connection *connection);
