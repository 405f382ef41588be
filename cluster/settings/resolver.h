/*
 * The steps of kt_settings_resolve. Each owns some property names, listed in its table, and turns
 * them into members of kt_settings and into librdkafka's properties. kt_resolve_rest then deals
 * with every name that no step owns.
 */
#pragma once

#include "base/prop_table.h"
#include "cluster/settings.h"

#define KT_ROLE_ANY (KT_ROLE_PRODUCER | KT_ROLE_CONSUMER | KT_ROLE_ADMIN)

/* Rows of a kt_prop table for the struct KT_PROPS_OF, which the file defines. */
#define KT_ROW(name_, type_, member, ...)                                                          \
    {                                                                                              \
        .name = (name_), .type = (type_), .offset = offsetof(KT_PROPS_OF, member), __VA_ARGS__     \
    }
#define KT_STRING_ROW(name, member) KT_ROW(name, KT_PROP_STRING, member, .fallback = NULL)
#define KT_BOOL_ROW(name, member, text) KT_ROW(name, KT_PROP_BOOL, member, .fallback = (text))
#define KT_ENUM_ROW(name, member, text, names)                                                     \
    KT_ROW(name, KT_PROP_ENUM, member, .fallback = (text), .choices = (names))
#define KT_INT_ROW(name, member, text, least, most)                                                \
    KT_ROW(name, KT_PROP_INT, member, .fallback = (text), .min = (least), .max = (most))

typedef struct {
    kt_config *given; /* the caller's properties, with aliases under their Java names */
    kt_settings *settings;
    rd_kafka_conf_t *probe;   /* for asking this librdkafka what it knows */
    bool has_message_timeout; /* delivery.timeout.ms came under librdkafka's name */
    bool out_of_memory;       /* checked once, after the last step */
} kt_resolver;

typedef kt_status kt_resolve_step(kt_resolver *r, kt_error *err);

kt_resolve_step kt_resolve_connection, kt_resolve_tuning, kt_resolve_tls, kt_resolve_sasl,
    kt_resolve_producer, kt_resolve_consumer, kt_resolve_rest;

/* Fills settings->socket from what the earlier steps have put, under either name. */
kt_resolve_step kt_resolve_socket;

extern const kt_prop kt_connection_props[], kt_tls_props[], kt_sasl_props[], kt_producer_props[],
    kt_consumer_props[];

/* The names that kt_resolve_tuning owns; NULL past the last. */
const char *kt_tuning_name_at(size_t index);

/* Every name that kt itself knows, for any role, some more than once; NULL past the last. */
const char *kt_settings_name_at(size_t index);

/* Fills `given` from the caller's config. */
kt_status kt_resolve_aliases(kt_resolver *r, const kt_config *config, kt_error *err);

/* The names that kt_resolve_aliases replaces; NULL past the last. */
const char *kt_alias_name_at(size_t index);

/* kt_props_parse from `given`; an empty string counts as unset. */
kt_status kt_resolver_parse(kt_resolver *r, const kt_prop *table, void *conf, kt_error *err);

bool kt_resolver_has(const kt_resolver *r, const char *name);

/* For messages: the property as given, or just its name. */
kt_config_entry kt_resolver_entry(const kt_resolver *r, const char *name);
kt_status kt_resolver_fail(const kt_resolver *r, kt_error *err, const char *name,
                           const char *format, ...) KT_PRINTF(4, 5);

/* Each sets one of librdkafka's properties. A NULL value sets nothing. */
void kt_resolver_put(kt_resolver *r, const char *name, const char *value);
void kt_resolver_put_bool(kt_resolver *r, const char *name, bool value);

/* Moves the value into librdkafka's range, which is often narrower than Java's. */
void kt_resolver_put_int(kt_resolver *r, const char *name, int64_t value, int64_t min, int64_t max);

bool kt_rdkafka_knows(rd_kafka_conf_t *probe, const char *name);
