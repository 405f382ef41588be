/* What AlterConfigs and IncrementalAlterConfigs share. */
#pragma once

#include "broker/topics/checks.h"

/* A name for kt_find_repeats. */
const char *kt_alter_key(kt_request *request, int8_t resource_type, const char *name);

/* The topic that a resource names. NULL, with the error set, for anything else. */
kt_topic *kt_alter_target(kt_request *request, int8_t resource_type, const char *name,
                          kt_occurrence occurrence, kt_verdict verdict);

/* Finds a config that the resource has not named before. `seen` starts all false. */
bool kt_alter_find(kt_request *request, const char *name, bool seen[KT_TOPIC_PROP_COUNT],
                   size_t *index, kt_verdict verdict);

/* Checks the topic's new overrides, and stages them. */
void kt_alter_finish(kt_request *request, kt_topic *topic, const kt_overrides *overrides,
                     bool validate_only, kt_verdict verdict);
