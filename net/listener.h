/* Listening sockets: TCP on an event loop, and UDP. */
#pragma once

#include "base/log.h"

#include <arpa/inet.h>

struct event_base;

typedef struct kt_listener kt_listener;

/* A numeric address. IPv4 clients of an IPv6 socket appear as IPv4. */
typedef struct {
    char host[INET6_ADDRSTRLEN];
    int32_t port;
} kt_endpoint;

/* The callee owns `fd`, which is non-blocking and has TCP_NODELAY. */
typedef void kt_accept_fn(void *context, int fd, const kt_endpoint *peer);

typedef struct {
    const char *host;         /* of a name with both kinds of address, the IPv4 one is taken */
    int32_t port;             /* 0 picks a free one */
    int backlog;              /* 0 for the kernel's largest */
    int send_buffer_bytes;    /* 0 or less lets the kernel tune it */
    int receive_buffer_bytes; /* likewise */
    kt_accept_fn *accepted;
    void *context;
    const kt_logger *logger; /* must outlive the listener */
} kt_listener_options;

/*
 * KT_EEXIST when the port is taken. While the process has no descriptors to spare, new clients wait
 * in the backlog and the loop stays free for the others.
 */
kt_status kt_listener_open(struct event_base *loop, const kt_listener_options *options,
                           kt_listener **out, kt_error *err);

/* What was bound. */
const kt_endpoint *kt_listener_endpoint(const kt_listener *listener);

/* Accepts NULL. */
void kt_listener_close(kt_listener *listener);

/* Accepts the clients in the backlog, who may already have sent data, and then closes. */
void kt_listener_finish(kt_listener *listener);

/* A non-blocking UDP socket, by the options' host, port and buffers. `*fd` is -1 on failure. */
kt_status kt_datagram_bind(const kt_listener_options *options, int *fd, kt_endpoint *bound,
                           kt_error *err);

kt_endpoint kt_endpoint_of(const struct sockaddr_storage *address);

/* This side of a socket. False, with errno set, on failure. */
bool kt_local_endpoint(int fd, kt_endpoint *endpoint);

typedef struct {
    char text[272];
} kt_address_text;

/* "host:port", with brackets around an IPv6 address. */
kt_address_text kt_format_address(const char *host, int32_t port);
