/* What the two syslog sources share: their properties, and the way from lines into the channels. */
#pragma once

#include "agent/sources/source.h"
#include "agent/sources/syslog/events.h"

#include <stddef.h>

/* The first member of each source's conf. */
typedef struct {
    char *host;
    int64_t port;
    char *keep_fields;
    char *address_header;
    char *name_header;
    kt_prop_family format;
} kt_syslog_conf;

/* clang-format off */
#define KT_SYSLOG_ROWS                                                                             \
    {.name = "port", .type = KT_PROP_INT, .required = true, .max = 65535,                          \
     .offset = offsetof(kt_syslog_conf, port), .help = "The port; 0 picks a free one."},           \
    {.name = "host", .fallback = "0.0.0.0", .offset = offsetof(kt_syslog_conf, host),              \
     .help = "The address or host name to listen on."},                                            \
    {.name = "keepFields", .fallback = "none", .offset = offsetof(kt_syslog_conf, keep_fields),    \
     .help = "What stays in the body: `all`, or some of `priority version timestamp hostname`."},  \
    {.name = "clientIPHeader", .offset = offsetof(kt_syslog_conf, address_header),                 \
     .help = "A header for the sender's address."},                                                \
    {.name = "clientHostnameHeader", .offset = offsetof(kt_syslog_conf, name_header),              \
     .help = "A header for the sender's host name. The source waits while it is looked up."},      \
    {.name = "format.", .type = KT_PROP_FAMILY, .offset = offsetof(kt_syslog_conf, format),        \
     .help = "A message format of your own is not supported, so `format.regex` is a fault."}
/* clang-format on */

/* `protocol` keeps a UDP port apart from the TCP port of the same number. */
void kt_syslog_check(kt_review *review, const kt_syslog_conf *conf, const char *protocol);
void kt_syslog_describe(const void *parsed, kt_buffer *out);

/* For the source's thread. */
typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
    kt_syslog_reader reader;
    kt_chunk *chunk; /* NULL while nothing is gathered */
    int64_t quiet_until;
    bool out_of_memory;
} kt_syslog_intake;

kt_syslog_intake kt_syslog_intake_of(const kt_component *context, kt_outlet *outlet,
                                     size_t max_size);

/* Gathers one message. An empty one is skipped. */
void kt_syslog_gather(kt_syslog_intake *intake, kt_span message, const kt_syslog_sender *sender);

/* Sends what is gathered, waiting for room. Messages lost for want of memory are logged. */
void kt_syslog_pass_on(kt_syslog_intake *intake);
