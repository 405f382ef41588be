/* The channel selectors' property tables, for the keys below a source's `selector.`. */
#pragma once

#include "agent/component.h"

/* Each list of channels is still text. */
typedef struct {
    char *optional; /* replicating */

    char *header; /* multiplexing, as is the rest */
    char *fallback;
    kt_prop_family required_by_value;
    kt_prop_family optional_by_value;
} kt_selector_conf;

/* The first is the default. Ends with NULL. */
extern const kt_component_type *const kt_channel_selector_types[];
