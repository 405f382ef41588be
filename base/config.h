/* What the rest of the tree may do with a kt_config, beyond kt/config.h. */
#pragma once

#include <kt/config.h>

#include "base/log.h"

#define KT_CONFIG_MAX_PROPERTIES 10000

typedef struct {
    const char *name;
    const char *value;
    const char *origin; /* "producer.properties:12" or "--acks"; NULL when set in code */
    bool was_read;      /* by kt_config_get, since it was set or copied */
} kt_config_entry;

/* Properties, registered structs and the logger. NULL when out of memory. */
kt_config *kt_config_copy(const kt_config *config);

/* Sets everything that `from` has, its logger included if it has one, over `config`. */
kt_status kt_config_merge(kt_config *config, const kt_config *from, kt_error *err);

/* kt_config_set, remembering where the value came from for messages. Copies `origin`. */
kt_status kt_config_set_from(kt_config *config, const char *name, const char *value,
                             const char *origin, kt_error *err);

/* Sets it unless it is set. */
kt_status kt_config_set_default(kt_config *config, const char *name, const char *value,
                                kt_error *err);

/* Unlike kt_config_get, these do not count as reading. False when there is no such entry. */
bool kt_config_find(const kt_config *config, const char *name, kt_config_entry *entry);
bool kt_config_entry_at(const kt_config *config, size_t index, kt_config_entry *entry);

/* Never NULL; lives as long as the config. */
const kt_logger *kt_config_logger(const kt_config *config);

/* KT_ECONFIG with "<origin>: <name>: <text>". The entry need not be from a kt_config. */
kt_status kt_entry_fail(kt_error *err, const kt_config_entry *entry, const char *format, ...)
    KT_PRINTF(3, 4);

/* The same sentence as a warning. */
void kt_entry_warn(const kt_logger *logger, const kt_config_entry *entry, const char *format, ...)
    KT_PRINTF(3, 4);

/*
 * Keeps a copy of a struct under a kind ("partitioner") and a name; KT_EEXIST if that is taken.
 * The name must be able to stand in a list: not empty, without blanks, commas or slashes.
 */
kt_status kt_config_register(kt_config *config, const char *kind, const char *name,
                             const void *data, size_t size, kt_error *err);

/* The copy, which lives as long as the config; NULL when absent. */
const void *kt_config_registered(const kt_config *config, const char *kind, const char *name);

/* The names of one kind, for suggestions; NULL past the last. */
const char *kt_config_registered_name_at(const kt_config *config, const char *kind, size_t index);
