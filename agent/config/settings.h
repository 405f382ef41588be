/* The properties of a configuration's files, with their lines. */
#pragma once

#include "agent/config/findings.h"

typedef struct {
    char *key;
    char *value; /* trimmed; an empty one counts as absent */
    kt_place place;
    bool used; /* something has read it, or has said why it is ignored */
} kt_setting;

/* Starts zeroed but for `flow`, which takes the findings. */
typedef struct {
    kt_flow *flow;
    kt_setting *items; /* in the order of the files; keys are distinct */
    size_t count, capacity;
    kt_buffer raw; /* the files' bytes */
} kt_settings;

/* `file` is one of the flow's. Its properties override those already there. */
kt_status kt_settings_parse(kt_settings *settings, const char *file, kt_span text, kt_error *err);
void kt_settings_free(kt_settings *settings);

/* The setting whose key is `prefix` + `name`; NULL when absent. */
kt_setting *kt_settings_find(const kt_settings *settings, const char *prefix, const char *name);

/* What follows `prefix` in the key; NULL if the key starts otherwise or the value is empty. */
const char *kt_setting_under(const kt_setting *setting, const char *prefix);

/* Whether the text is beyond ASCII and was saved as UTF-8, which Flume takes for Latin-1. */
bool kt_settings_saved_as_utf8(const kt_settings *settings, const char *text);

/* Replaces ${...} in the values under `prefix`. */
void kt_settings_substitute(kt_settings *settings, const char *prefix,
                            const kt_flow_request *request);
