/*
 * A configuration on its way to a flow. Every listed part is reviewed, so that one run shows every
 * fault; those still sound at the end make the flow.
 */
#pragma once

#include "agent/config/settings.h"

#define KT_MOST_NAMES 1000 /* in one list */
#define KT_BLANKS " \t\n\r\f"

typedef enum {
    KT_PART_CHANNEL,
    KT_PART_SOURCE,
    KT_PART_SINK,
    KT_PART_GROUP,
    KT_PART_KINDS, /* those that the agent lists; the rest belong to a source */
    KT_PART_INTERCEPTOR = KT_PART_KINDS,
    KT_PART_SELECTOR
} kt_part_kind;

extern const char *const kt_part_nouns[];              /* "sink" */
extern const char *const kt_part_lists[KT_PART_KINDS]; /* "sinks" */

typedef struct {
    char **items; /* distinct */
    size_t count, capacity;
    kt_place place;
} kt_names;

typedef struct kt_part kt_part;

typedef struct {
    kt_names names;
    kt_part *items;
    size_t count;
} kt_parts;

struct kt_part {
    kt_part_kind kind;
    char *name;
    char *prefix;   /* "a1.sinks.k1." */
    kt_place place; /* of its type, or else of its list */
    const kt_component_type *type;
    void *conf;
    char *fingerprint;
    bool uses_tls;
    bool dropped;
    bool named;              /* a channel: by a source or sink, sound or not */
    bool fails_in_configure; /* has a type and a channel, but a fault in its properties */
    char *resource;          /* see kt_review_claim */
    kt_part *group;          /* the one that has claimed it */

    kt_part **links; /* a source's or sink's channels; a group's members */
    size_t link_count;

    kt_part *owner; /* an interceptor's or selector's source, which its faults drop */

    /* A source's. */
    kt_parts interceptors;
    kt_flow_interceptor *chain;
    size_t chain_length;
    kt_part *selector;     /* has no name */
    kt_flow_route *routes; /* until they are emitted, they index the sketch's channels */
    size_t route_count;

    size_t index; /* in the flow */
};

typedef struct kt_sketch {
    kt_flow *flow;
    kt_setting_list settings;
    kt_definitions definitions; /* borrowed while the flow loads */
    char *prefix;               /* "a1." */
    kt_parts parts[KT_PART_KINDS];
    bool hopeless;      /* Flume would run nothing, so neither does --lenient */
    bool shares_folder; /* two channels do, which --lenient cannot mend */
} kt_sketch;

/* names.c */

/* Reads the list at `prefix` + `property`, which may be absent. */
kt_names kt_sketch_names(kt_sketch *sketch, const char *prefix, const char *property);
void kt_names_free(kt_names *names);

/* Drops a comment and a final ';' from a type or a list, with a warning. */
void kt_sketch_tidy(kt_sketch *sketch, kt_setting *setting);

/* The same for a type or a list that the part's table goes on to read. It may be absent. */
void kt_part_tidy(kt_sketch *sketch, const kt_part *part, const char *property);

/* Makes a part of each name in the agent's four lists. */
void kt_sketch_list_parts(kt_sketch *sketch);

/* NULL when it is not listed. */
kt_part *kt_sketch_part(const kt_sketch *sketch, kt_part_kind kind, kt_span name);

/* strays.c */

/* Reads AGENT.source.NAME as what was meant. */
void kt_sketch_correct_keys(kt_sketch *sketch);

/* Keeps the settings under `prefix` from being reported, as one finding stands for them all. */
void kt_sketch_use_all(kt_sketch *sketch, const char *prefix);

/* Warns of the settings that nothing has used. */
void kt_sketch_report_strays(kt_sketch *sketch);

/* Says why nothing is listed for the agent. */
void kt_sketch_report_absent_agent(kt_sketch *sketch);

/* review.c */

/* A finding that names the part. A fault drops it. */
void kt_part_find(kt_sketch *sketch, kt_part *part, kt_finding_level level, kt_place place,
                  const char *format, ...) KT_PRINTF(5, 6);

/* The line of one of its properties, or else the part's own. */
kt_place kt_part_place(const kt_sketch *sketch, const kt_part *part, const char *property);

/* Fills in `conf` for a part that has a type. False if that found a fault. */
bool kt_part_review(kt_sketch *sketch, kt_part *part, int64_t transaction_capacity);

/* fingerprint.c */

void kt_part_take_fingerprint(kt_sketch *sketch, kt_part *part);

/* types.c */

/* Sets the part's type, or drops it. */
void kt_part_choose_type(kt_sketch *sketch, kt_part *part);

/* stand_ins.c */

/* What to use for a Java class, or for an alias that only Flume has. NULL if `type` is neither. */
const char *kt_stand_in_for(kt_part_kind kind, const char *type);

/* interceptors.c */

void kt_source_resolve_interceptors(kt_sketch *sketch, kt_part *source);

/* routes.c */

/* Once the source is linked to its channels. */
void kt_source_resolve_routes(kt_sketch *sketch, kt_part *source);

/* Once, when the channels have their indexes. */
void kt_source_emit_routes(const kt_sketch *sketch, const kt_part *source, kt_flow_source *out);

/* parts.c */

void kt_sketch_resolve_parts(kt_sketch *sketch);
void kt_sketch_drop_idle_channels(kt_sketch *sketch);
void kt_sketch_refuse_shared_folders(kt_sketch *sketch);

/* groups.c */

void kt_sketch_resolve_groups(kt_sketch *sketch);

/* The priority that the file gives a member, if it is a number. */
bool kt_member_priority(const kt_sketch *sketch, const kt_part *member, kt_flow_member *out);
