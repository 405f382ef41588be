/* "host:port", as people, Kafka and librdkafka write it. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef struct {
    char host[256]; /* without brackets */
    int32_t port;
    char text[272]; /* one spelling for each address: "host:9092" or "[::1]:9092" */
} kt_address;

/* False if the host is empty, too long or not a plausible name, or the port is out of range. */
bool kt_address_set(kt_address *address, const char *host, size_t host_len, int64_t port);

/* Reads "[scheme://]host[:port]", ignoring spaces around it. A `default_port` of 0 needs a port. */
bool kt_address_parse(kt_address *address, const char *text, size_t len, int32_t default_port);

/* True for an IP address, which unlike a name cannot stand for several. */
bool kt_address_is_numeric(const kt_address *address);
