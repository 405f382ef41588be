/* Finding out what listens at an address, once talking to it has failed. */
#pragma once

#include "cluster/address.h"

typedef enum {
    KT_PEER_UNKNOWN, /* silent, or not asked */
    KT_PEER_ABSENT,  /* the connection was refused, or there is no route */
    KT_PEER_ZOOKEEPER,
    KT_PEER_TLS,
    KT_PEER_HTTP,
    KT_PEER_OTHER /* it hung up or said something else, as a plaintext broker does */
} kt_peer;

/* Sends ZooKeeper's read-only "srvr" command, which each of these answers in its own way. */
kt_peer kt_probe(const kt_address *address, int timeout_ms);

bool kt_probe_resolves(const kt_address *address);
