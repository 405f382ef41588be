/* The forms in which an agent's status is served. They show names, never a property's value. */
#pragma once

#include "agent/status.h"

typedef enum {
    KT_HEALTH_OK,
    KT_HEALTH_DEGRADED, /* events still flow */
    KT_HEALTH_FAILING
} kt_health_level;

void kt_report_flume(const kt_agent_status *status, kt_buffer *out);
void kt_report_prometheus(const kt_agent_status *status, kt_buffer *out);
void kt_report_status(const kt_agent_status *status, kt_buffer *out);
kt_health_level kt_report_health(const kt_agent_status *status, kt_buffer *out);
kt_span kt_monitor_page(void);

/* What the reports share. */

typedef enum {
    KT_WATCHED_SOURCE,
    KT_WATCHED_CHANNEL,
    KT_WATCHED_SINK,
    KT_WATCHED_KINDS
} kt_watched_kind;

typedef struct {
    const char *name;
    const char *type;
    const char *java_class; /* "" if it has none */
    const kt_part_status *status;
} kt_watched;

/* False past the last one of that kind. */
bool kt_watched_at(const kt_agent_status *status, kt_watched_kind kind, size_t index,
                   kt_watched *out);

const char *kt_watched_kind_name(kt_watched_kind kind);
const char *kt_watched_state_name(kt_part_state state);

/* Appends text that is safe between double quotes, in JSON and in a Prometheus label. */
void kt_append_escaped(kt_buffer *out, const char *text);

/* Appends `before` as it is, then `text` escaped and in quotes. */
void kt_append_quoted(kt_buffer *out, const char *before, const char *text);

typedef enum {
    KT_UNIT_COUNT,
    KT_UNIT_LEVEL, /* it also goes down */
    KT_UNIT_MS
} kt_counter_unit;

typedef struct {
    kt_watched_kind kind;
    kt_counter counter;
    const char *flume;
    const char *prometheus; /* after "kt_<kind>_" */
    const char *help;
    const char *only; /* a word in the Java class of the parts that have it; NULL for all */
    kt_counter_unit unit;
} kt_counter_name;

/* Ends with a zeroed row. */
extern const kt_counter_name kt_counter_names[];

bool kt_watched_has(const kt_watched *part, const kt_counter_name *name);
