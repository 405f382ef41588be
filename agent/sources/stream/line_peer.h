/* One connection to a netcat source: lines in, and an answer out for each. The loop's thread only.
 */
#pragma once

#include "agent/sources/source.h"
#include "net/listener.h"

#include <iconv.h>
#include <sys/queue.h>

typedef struct kt_line_peer kt_line_peer;

/* What a source's connections share. */
typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
    struct event_base *loop;
    size_t max_line; /* in characters, with the LF */
    bool acknowledge;
    bool converts;
    iconv_t to_utf8;
    LIST_HEAD(, kt_line_peer) peers;
    char input[64 << 10];
} kt_line_service;

/* A kt_accept_fn whose context is a kt_line_service. */
void kt_line_peer_accept(void *context, int fd, const kt_endpoint *from);

/* Takes and answers the lines that have already arrived, then closes every connection. */
void kt_line_peers_finish(kt_line_service *service);
