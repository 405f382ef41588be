/* A TCP socket that never blocks and never raises SIGPIPE, to one of the addresses of a name. */
#pragma once

#include "cluster/failure.h"

#include <sys/uio.h>

typedef enum {
    KT_IO_DONE,   /* connected, or at least one byte moved */
    KT_IO_WAIT,   /* poll, then try again */
    KT_IO_CLOSED, /* by the peer, in order or by a reset. What that means depends on when */
    KT_IO_FAILED  /* the kt_failure says why */
} kt_io;

typedef struct {
    int fd; /* -1 when there is none */
    const kt_socket_settings *settings;
    struct addrinfo *addresses;
    struct addrinfo *untried;
    int64_t attempt_deadline; /* of the address that is being tried */
} kt_socket;

/* Blocks while it resolves failure->address. Call kt_socket_close also when this is false. */
bool kt_socket_open(kt_socket *sock, const kt_socket_settings *settings, kt_failure *failure);
void kt_socket_close(kt_socket *sock);

/* Gives each address in turn its share of the time until `deadline`. Wait for POLLOUT. */
kt_io kt_socket_connect(kt_socket *sock, int64_t now, int64_t deadline, kt_failure *failure);

kt_io kt_socket_read(int fd, void *data, size_t room, size_t *moved, kt_failure *failure);
kt_io kt_socket_write(int fd, struct iovec *pieces, size_t count, size_t *moved,
                      kt_failure *failure);
