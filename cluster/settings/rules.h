/* What becomes of each known name that no step translates. */
#pragma once

#include <stddef.h>

typedef enum {
    KT_RULE_IGNORE,      /* it tunes something that kt does not have */
    KT_RULE_WARN,        /* ignored, though the user may have counted on it */
    KT_RULE_REFUSE,      /* unless it is empty, or asks for what kt does anyway */
    KT_RULE_WHERE_KNOWN, /* passed to a librdkafka that is new enough, else ignored */
} kt_rule_action;

typedef struct {
    const char *name;
    unsigned roles; /* other roles ignore it */
    kt_rule_action action;
    const char *tolerated; /* comma-separated values that are not refused; may be NULL */
    const char *reason;    /* with the remedy */
} kt_setting_rule;

/* NULL past the last. */
const kt_setting_rule *kt_rule_at(size_t index);
