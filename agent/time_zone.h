/* Time zones by Java's names, from the system's tzdata, leaving the process's own zone alone. */
#pragma once

#include "base/text.h"

/* Never changes once open, so any thread may use it. */
typedef struct kt_time_zone kt_time_zone;

/* "Asia/Shanghai", "GMT+8", "GMT-03:30", "UTC" or "PST". KT_ENOTFOUND for a name that is none. */
kt_status kt_time_zone_open(const char *name, kt_time_zone **out, kt_error *err);

/* From the bytes of a zone file (RFC 8536, version 2 or later). */
kt_status kt_time_zone_parse(kt_span file, kt_time_zone **out, kt_error *err);

void kt_time_zone_close(kt_time_zone *zone); /* accepts NULL */

/* Seconds east of UTC at that instant, within the years 1 to 9999. NULL is this host's zone. */
int32_t kt_time_zone_offset(const kt_time_zone *zone, int64_t epoch_s);
