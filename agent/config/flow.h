/* A configuration resolved into what would run. Plain data; making it opens and starts nothing. */
#pragma once

#include "agent/catalog.h"

typedef struct {
    const char *file; /* lasts as long as the flow; NULL where no line applies */
    size_t line;
} kt_place;

typedef struct {
    char *name;
    kt_place place;          /* of its `type` */
    void *conf;              /* parsed by its type's table, and checked */
    const char *fingerprint; /* the same text for the same settings; it may hold secrets */
    bool uses_tls;
} kt_flow_part;

typedef struct {
    kt_flow_part part;
    const kt_channel_type *type;
    const char *lost_source, *lost_sink; /* one that names it, but is left out; or NULL */
} kt_flow_channel;

typedef struct {
    kt_flow_part part;
    const kt_interceptor_type *type;
} kt_flow_interceptor;

typedef struct {
    size_t channel; /* an index into the flow's */
    bool optional;  /* it goes without the events that it cannot take */
} kt_flow_target;

/* Where some of a source's events go. They are dropped if there is no target. */
typedef struct {
    char *value; /* of the selector's header; NULL for all other events */
    kt_flow_target *targets;
    size_t target_count;
} kt_flow_route;

typedef struct {
    kt_flow_part part;
    const kt_source_type *type;
    size_t *channels; /* indexes into the flow's */
    size_t channel_count;
    kt_flow_interceptor *interceptors; /* in the order in which they run */
    size_t interceptor_count;
    const char *header;    /* the multiplexing selector's; NULL for the replicating one */
    kt_flow_route *routes; /* by value, as strcmp orders them; the last, and only it, has none */
    size_t route_count;
    kt_place selector_place;
} kt_flow_source;

typedef struct {
    kt_flow_part part;
    const kt_sink_type *type;
    size_t channel;
} kt_flow_sink;

typedef enum {
    KT_PROCESSOR_DEFAULT,
    KT_PROCESSOR_FAILOVER,
    KT_PROCESSOR_LOAD_BALANCE
} kt_processor_kind;

typedef struct {
    bool is_group;
    size_t index;     /* into the flow's sinks, or its groups */
    int64_t priority; /* failover: the one given, or the one that Flume would assign */
    kt_place place;   /* of the priority, if it is given */
} kt_flow_member;

typedef struct {
    char *name;
    kt_place place;
    const char *fingerprint; /* as a part's */
    bool implicit;           /* stands for one ungrouped sink, and has its name */
    bool nested;             /* a member of another group, so it has no thread of its own */
    kt_processor_kind processor;
    kt_flow_member *members; /* in the order in which Flume visits them */
    size_t member_count;

    int64_t max_penalty_ms; /* failover */

    char *selector; /* load_balance: "round_robin", "random" or the path of a shared object */
    kt_prop_family selector_properties;
    bool backoff;
    int64_t max_timeout_ms;
} kt_flow_group;

typedef enum {
    KT_FINDING_FAULT, /* Flume would drop something; only --lenient runs on */
    KT_FINDING_WARNING,
    KT_FINDING_NOTE
} kt_finding_level;

typedef struct {
    kt_finding_level level;
    kt_place place;
    char *text; /* names the component, the cause and the fix */
} kt_finding;

/* Holds only what is sound: each part with a fault is left out. Every sink is in one group. */
typedef struct {
    char *agent;
    kt_flow_channel *channels;
    size_t channel_count;
    kt_flow_source *sources;
    size_t source_count;
    kt_flow_sink *sinks;
    size_t sink_count;
    kt_flow_group *groups;
    size_t group_count;
    kt_finding *findings; /* by file and line */
    size_t finding_count;
    bool would_start;
    struct kt_flow_private *private_;
} kt_flow;

typedef struct {
    const char *agent;
    const char *const *files; /* a later one overrides */
    size_t file_count;
    const kt_span *texts;           /* optional: the files' contents, so that none is opened */
    const char *const *definitions; /* -D's name=value pairs, for ${sys:name} */
    size_t definition_count;
    bool lenient;
} kt_flow_request;

/* Fails only if a file cannot be read or memory runs out: all else is a finding. */
kt_status kt_flow_load(const kt_flow_request *request, kt_flow **out, kt_error *err);

/* Adds a finding, in its place in the order. */
void kt_flow_find(kt_flow *flow, kt_finding_level level, kt_place place, const char *format, ...)
    KT_PRINTF(4, 5);

/* NULL if the route does not lead to the channel. */
const kt_flow_target *kt_flow_route_target(const kt_flow_route *route, size_t channel);

/* Whether any route leads to the channel as an optional one, or else as a required one. */
bool kt_flow_source_targets(const kt_flow_source *source, size_t channel, bool optional);

/* A flow starts with one hold, and ends when the last is given up. Both are for one thread. */
const kt_flow *kt_flow_hold(const kt_flow *flow);
void kt_flow_free(const kt_flow *flow); /* accepts NULL */
