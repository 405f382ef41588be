/* The sink processors' property tables. Each fills a kt_processor_conf. */
#pragma once

#include "agent/component.h"

typedef struct {
    kt_prop_family priorities;
    int64_t max_penalty_ms;
    char *selector;
    kt_prop_family selector_properties;
    bool backoff;
    int64_t max_timeout_ms;
} kt_processor_conf;

/* Indexed by kt_processor_kind; ends with NULL. */
extern const kt_component_type *const kt_processor_types[];
