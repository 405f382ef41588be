/* From a name in partitioner.class or interceptor.classes to the struct that implements it. */
#pragma once

#include <kt/config.h>

typedef struct {
    const char *name;
    const void *definition;
    const char *java_class; /* optional: Kafka's name for the same thing */
} kt_builtin;

/* Every pointer to a function fits one of this type. */
typedef void kt_plugin_entry(void);

typedef struct {
    const char *noun; /* for messages, and the kind in the config's registry */
    const kt_builtin *builtins;
    size_t builtin_count;
    const char *entry_symbol;
    const void *(*call_entry)(kt_plugin_entry *entry); /* casts it back to its own type */
} kt_plugin_kind;

typedef struct {
    const void *definition;
    enum {
        KT_PLUGIN_REGISTERED,
        KT_PLUGIN_BUILTIN,
        KT_PLUGIN_LOADED /* its struct has the size that the object was compiled with */
    } source;
    void *library;
} kt_plugin;

/*
 * Tries registered names first, so that a new built-in never changes what a program does. A name
 * that holds a slash or ends in ".so" is a path; the library search path plays no part.
 */
kt_status kt_plugin_open(const kt_plugin_kind *kind, const kt_config *config, const char *name,
                         kt_plugin *plugin, kt_error *err);

/* Accepts a zeroed one, and one that failed to open. */
void kt_plugin_close(kt_plugin *plugin);

/* Readies `err` for a call to the user's code, which may fail without filling it in. */
static inline void kt_plugin_reset_error(kt_error *err)
{
    err->message[0] = '\0';
}

/* Why that call failed. */
static inline const char *kt_plugin_reason(const kt_error *err, kt_status code)
{
    return err->message[0] ? err->message : kt_status_name(code);
}

/* Calls the `configure` member of either public struct, if it is set. */
kt_status kt_plugin_configure(kt_status (*configure)(void *, const kt_config *, void **,
                                                     kt_error *),
                              void *context, const kt_config *config, void **state, kt_error *err);
