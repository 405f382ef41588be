/* Kafka's topic configs: their names, rules and defaults, and the overrides that a topic has. */
#pragma once

#include "base/config.h"
#include "base/text.h"
#include "broker/topics/topic_settings.h"

#define KT_TOPIC_PROP_COUNT 33
#define KT_TOPIC_PROP_MAX_BYTES 1024
#define KT_MAX_SYNONYMS 3

/* Numbered as in DescribeConfigs. */
typedef enum {
    KT_VALUE_BOOLEAN = 1,
    KT_VALUE_STRING = 2,
    KT_VALUE_INT = 3,
    KT_VALUE_LONG = 5,
    KT_VALUE_DOUBLE = 6,
    KT_VALUE_LIST = 7
} kt_value_type;

/* A broker setting that gives a topic config its default. */
typedef struct {
    const char *name;
    int64_t unit_ms; /* 0 when it is in the topic config's own unit */
} kt_synonym;

typedef struct {
    const char *name;
    kt_value_type type;
    const char *fallback;
    int64_t min;
    int64_t max;                          /* 0 for the most that the type holds */
    const char *const *choices;           /* of a string or a list; ends with NULL */
    bool inert;                           /* kept and shown, but without effect on one node */
    size_t offset;                        /* in kt_topic_settings, unless inert */
    kt_synonym synonyms[KT_MAX_SYNONYMS]; /* the first that is set wins */
} kt_topic_prop;

/* In order of name. */
extern const kt_topic_prop kt_topic_props[KT_TOPIC_PROP_COUNT];

/* A value for each of kt_topic_props, with `at` NULL where there is none. Borrows the text. */
typedef struct {
    kt_span values[KT_TOPIC_PROP_COUNT];
} kt_overrides;

/* Failures here are KT_ECONFIG, and begin with Kafka's own sentence. */
kt_status kt_topic_prop_find(kt_span name, size_t *index, kt_error *err);

/* The value in force as Kafka shows it: "5" for "+05". `given` is its text. */
void kt_topic_prop_format(const kt_topic_prop *prop, const kt_topic_settings *settings,
                          kt_span given, kt_buffer *out);

/* Checks every override, and puts them over `defaults`. */
kt_status kt_overrides_resolve(const kt_overrides *overrides, const kt_topic_settings *defaults,
                               kt_topic_settings *settings, kt_error *err);

/* The same for new overrides, which must also agree with one another. */
kt_status kt_overrides_check(const kt_overrides *overrides, const kt_topic_settings *defaults,
                             kt_topic_settings *settings, kt_error *err);

/* The stored form is "name=value" words with a space between; a value never holds one. */
kt_status kt_overrides_parse(kt_span text, kt_overrides *overrides, kt_error *err);

/* For overrides that resolve. From malloc; NULL when out of memory. */
char *kt_overrides_format(const kt_overrides *overrides);

/* The defaults that a broker's properties give its topics. */
kt_status kt_topic_defaults_load(const kt_config *config, kt_topic_settings *defaults,
                                 kt_error *err);
