/* The head of a syslog message, as RFC 5424 or RFC 3164 writes it and as Flume accepts it. */
#pragma once

#include "base/text.h"

/* Each part points into the message, and is empty when absent. */
typedef struct {
    kt_span priority;
    kt_span version;
    kt_span stamp;
    kt_span host;
    kt_span text;
} kt_syslog_header;

/* The number in a leading "<PRI>", or -1. */
int kt_syslog_priority(kt_span message);

/* False if the message has neither form. */
bool kt_syslog_header_parse(kt_span message, kt_syslog_header *header);

/* Set `now_ms`, and zero the rest, which spares most stamps a time zone lookup. */
typedef struct {
    int64_t now_ms;
    int64_t minute; /* of the latest local stamp, counted as if it were UTC */
    int64_t minute_in_utc;
    bool remembers;
} kt_syslog_calendar;

/* A parsed header's stamp in epoch milliseconds. False if it has none, or no such month exists. */
bool kt_syslog_time(kt_syslog_calendar *calendar, kt_span stamp, int64_t *epoch_ms);
