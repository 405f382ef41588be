/* Syslog messages as events, with Flume's headers. */
#pragma once

#include "agent/event.h"
#include "agent/sources/syslog/header.h"

typedef enum {
    KT_KEEP_PRIORITY = 1 << 0,
    KT_KEEP_VERSION = 1 << 1,
    KT_KEEP_TIMESTAMP = 1 << 2,
    KT_KEEP_HOSTNAME = 1 << 3,
    KT_KEEP_ALL = 1 << 4 /* the message as it came */
} kt_syslog_keep;

/* The flags that a keepFields value names. */
unsigned kt_syslog_kept_fields(const char *value);

typedef struct {
    unsigned keep;
    size_t max_size;            /* a message of this size was cut */
    const char *address_header; /* NULL for none */
    const char *name_header;    /* likewise */
    kt_syslog_calendar calendar;
    int64_t invalid, incomplete; /* counts of such messages */
} kt_syslog_reader;

typedef struct {
    const char *address;
    const char *name;
} kt_syslog_sender;

/* Copies what it needs. False when out of memory. */
bool kt_syslog_add(kt_syslog_reader *reader, kt_chunk *chunk, kt_span message,
                   const kt_syslog_sender *sender);
