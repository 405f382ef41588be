/* kt-agent --check: what is wrong with a configuration, and what would run. */
#pragma once

#include "agent/config/flow.h"

typedef enum {
    KT_CHECK_TEXT,
    KT_CHECK_JSON,
    KT_CHECK_DOT
} kt_check_format;

/*
 * Adds advice to the flow's findings, and draws the flow on stdout. The findings go to stderr, or
 * into the JSON. Returns the exit status: 0 if the agent would start.
 */
int kt_agent_check(kt_flow *flow, kt_check_format format);

/* Writes the findings to stderr, each with its file and line. */
void kt_agent_say_findings(const kt_flow *flow);
