/* TLS over one connected socket. Its calls mirror those of socket.h. */
#pragma once

#include "transport/socket.h"
#include "transport/tls_context.h"

typedef struct kt_tls kt_tls;

/* Borrows `fd`, and `failure`, which names the host and takes every fault. NULL on failure. */
kt_tls *kt_tls_open(const kt_tls_context *context, int fd, kt_failure *failure);

/* Tells the peer, if the session is sound and the socket has room. */
void kt_tls_close(kt_tls *tls);

kt_io kt_tls_handshake(kt_tls *tls);

/* Read until KT_IO_WAIT: poll cannot see what OpenSSL has buffered. */
kt_io kt_tls_read(kt_tls *tls, void *data, size_t room, size_t *moved);

/* After KT_IO_WAIT, call it again with the same pieces. */
kt_io kt_tls_write(kt_tls *tls, const struct iovec *pieces, size_t count, size_t *moved);

/* The latest call waits for POLLOUT, as even a read can. */
bool kt_tls_wants_to_write(const kt_tls *tls);
