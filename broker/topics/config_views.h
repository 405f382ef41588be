/* Configs as DescribeConfigs and CreateTopics show them: each value, and where it comes from. */
#pragma once

#include "broker/topics/changes.h"
#include "protocol/message.h"

enum {
    KT_RESOURCE_TOPIC = 2,
    KT_RESOURCE_BROKER = 4
};
enum {
    KT_SOURCE_TOPIC = 1,
    KT_SOURCE_STATIC_BROKER = 4,
    KT_SOURCE_DEFAULT = 5
};

/* Beyond this much memory for one answer, the remaining items get an error instead of configs. */
#define KT_CONFIG_ANSWER_MAX_BYTES ((size_t)128 << 20)

typedef struct {
    const char *value;
    int8_t source;
    kt_describe_configs_response_synonym synonyms[KT_MAX_SYNONYMS + 2]; /* strongest first */
    size_t synonym_count;
} kt_config_view;

/* Strings are static or in the request's arena. `settings` is what `overrides` resolve to. */
kt_config_view kt_view_topic_config(kt_request *request, size_t index,
                                    const kt_overrides *overrides,
                                    const kt_topic_settings *settings);

/* A broker setting as the user gave it, trimmed; NULL when unset. */
const char *kt_view_given(kt_request *request, const char *name);
