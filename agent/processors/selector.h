/* A load_balance group's selector: a built-in one, or one from a shared object. */
#pragma once

#include "agent/config/flow.h"

typedef struct kt_selector kt_selector;

/* The group, the names and the logger outlive it. */
kt_status kt_selector_open(const kt_flow_group *group, const char *const *names,
                           const kt_logger *logger, kt_selector **out, kt_error *err);

/* At least one member must be eligible. The answer is one of those, whatever a plugin says. */
size_t kt_selector_choose(kt_selector *selector, const bool *eligible);

void kt_selector_report(kt_selector *selector, size_t member, bool delivered);
void kt_selector_close(kt_selector *selector); /* accepts NULL */
