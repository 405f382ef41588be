/*
 * The syntax of Java properties files, as people save them.
 *
 * Beyond java.util.Properties: the text may be UTF-8 or UTF-16, with or without a byte-order mark
 * (a line that is not UTF-8 is Latin-1, as in Java); a no-break space is a blank; and a line that
 * starts with "//" is dropped with a warning. Comments after a value are left in it, since only a
 * property's type can tell them from data: see base/prop_table.h.
 */
#pragma once

#include "base/log.h"

#define KT_PROPERTIES_MAX_BYTES ((size_t)4 << 20)

/* Valid during the callback. */
typedef struct {
    const char *name;   /* UTF-8, not empty */
    const char *value;  /* UTF-8, with any trailing blanks */
    const char *source; /* the path */
    size_t line;        /* where it starts, from 1 */
} kt_property;

/* Called for each property in order, duplicates included. A failure ends the parse. */
typedef kt_status kt_property_fn(void *context, const kt_property *property, kt_error *err);

/* `source` names the text in messages. `logger` may be NULL. */
kt_status kt_properties_parse(const void *data, size_t len, const char *source,
                              const kt_logger *logger, kt_property_fn *found, void *context,
                              kt_error *err);

kt_status kt_properties_load(const char *path, const kt_logger *logger, kt_property_fn *found,
                             void *context, kt_error *err);
