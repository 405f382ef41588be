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
} kt_setting_list;

/* `file` is one of the flow's. Its properties override those already there. */
kt_status kt_setting_list_parse(kt_setting_list *settings, const char *file, kt_span text,
                                kt_error *err);
void kt_setting_list_free(kt_setting_list *settings);

/* The setting whose key is `prefix` + `name`; NULL when absent. */
kt_setting *kt_setting_list_find(const kt_setting_list *settings, const char *prefix,
                                 const char *name);

/* What follows `prefix` in the key; NULL if the key starts otherwise or the value is empty. */
const char *kt_setting_under(const kt_setting *setting, const char *prefix);

/* Whether the text is beyond ASCII and was saved as UTF-8, which Flume takes for Latin-1. */
bool kt_setting_list_saved_as_utf8(const kt_setting_list *settings, const char *text);

/* Replaces ${...} in the values under `prefix`. */
void kt_setting_list_substitute(kt_setting_list *settings, const char *prefix,
                                const kt_flow_request *request);
