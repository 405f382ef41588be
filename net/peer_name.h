/* The host name of a peer. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[256];
} kt_host_name;

/*
 * The name that a numeric address maps to, if that name maps back to the address; otherwise the
 * address itself, as in Java. It waits for the resolver: keep the answer, or ask on a worker.
 */
kt_host_name kt_peer_name(const char *address);

/* Whether the name has that numeric address among its own. It waits likewise. */
bool kt_name_has_address(const char *name, const char *address);
