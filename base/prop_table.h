/*
 * A component's properties as a table, which parses and checks them into the component's struct.
 *
 * Values are trimmed. A comment after a number, boolean or enum ("none  # default") is dropped with
 * a warning. Messages show only those three kinds of value, as any string may be a secret.
 */
#pragma once

#include "base/config.h"
#include "base/suggest.h"
#include "base/text.h"

typedef enum {
    KT_PROP_STRING, /* char *, from malloc; NULL when unset */
    KT_PROP_INT,    /* int64_t, from `min` to `max` */
    KT_PROP_BOOL,   /* bool */
    KT_PROP_ENUM,   /* int or an enum: the index in `choices`, matched in any case */
    KT_PROP_FAMILY, /* kt_prop_family: all properties that start with `name`, which ends in '.' */
    KT_PROP_UNUSED, /* no member: accepted and without effect, for the reason in `help` */
} kt_prop_type;

typedef struct {
    char *name; /* without the family's prefix */
    char *value;
} kt_prop_pair;

/* In the order of the file. A property that has a row of its own is not in it. */
typedef struct {
    kt_prop_pair *items;
    size_t count;
} kt_prop_family;

/* A table ends with {0}. */
typedef struct {
    const char *name;
    const char *old_name; /* optional: read when `name` is absent */
    kt_prop_type type;
    bool required;
    const char *fallback; /* parsed like a user's value; NULL leaves the member as it is */
    int64_t min, max;
    const char *const *choices; /* ends with NULL */
    size_t offset;
    const char *help;
} kt_prop;

/*
 * Fills `conf` from the properties named `prefix` + name, and counts them as read. `prefix` may be
 * "". Call kt_props_free afterwards, also on failure.
 */
kt_status kt_props_parse(const kt_prop *table, const kt_config *config, const char *prefix,
                         void *conf, kt_error *err);

/* Frees the strings and families in `conf`. */
void kt_props_free(const kt_prop *table, void *conf);

/* Fails on a property under `prefix` that the table lacks, with the nearest name that it has. */
kt_status kt_props_reject_unknown(const kt_prop *table, const kt_config *config, const char *prefix,
                                  kt_error *err);

/*
 * Parses one value into its member of `conf`, or adds it to a family, for which the entry is
 * named as in the table. `logger` may be NULL.
 */
kt_status kt_prop_parse(const kt_prop *prop, const kt_config_entry *entry, const kt_logger *logger,
                        void *conf, kt_error *err);

void *kt_prop_member(const kt_prop *prop, void *conf);

/* NULL when absent. */
const kt_prop *kt_props_find(const kt_prop *table, const char *name);

/* The row that ends in '.', or is "", and is the longest start of `name`; NULL for none. */
const kt_prop *kt_props_family_of(const kt_prop *table, const char *name);

/* The trimmed value less a comment after it, for a value that cannot itself hold '#' or "//". */
kt_span kt_prop_uncommented(const kt_config_entry *entry, const kt_logger *logger);

/* The warning that it gives, for a value with a syntax of its own. */
void kt_prop_warn_comment(const kt_config_entry *entry, const kt_logger *logger);
