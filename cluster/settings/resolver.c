#include "cluster/settings/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

kt_status kt_resolver_parse(kt_resolver *r, const kt_prop *table, void *conf, kt_error *err)
{
    kt_status rc = kt_props_parse(table, r->given, "", conf, err);
    for (const kt_prop *prop = table; prop->name; prop++) {
        if (prop->type != KT_PROP_STRING)
            continue;
        char **string = kt_prop_member(prop, conf);
        if (*string && !**string) {
            free(*string);
            *string = NULL;
        }
    }
    return rc;
}

bool kt_resolver_has(const kt_resolver *r, const char *name)
{
    return kt_resolver_entry(r, name).value != NULL;
}

kt_config_entry kt_resolver_entry(const kt_resolver *r, const char *name)
{
    kt_config_entry entry = {.name = name};
    kt_config_find(r->given, name, &entry);
    return entry;
}

kt_status kt_resolver_fail(const kt_resolver *r, kt_error *err, const char *name,
                           const char *format, ...)
{
    char text[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    kt_config_entry entry = kt_resolver_entry(r, name);
    return kt_entry_fail(err, &entry, "%s", text);
}

void kt_resolver_put(kt_resolver *r, const char *name, const char *value)
{
    const char *origin = kt_resolver_entry(r, name).origin;
    if (value && kt_config_set_from(r->settings->rdkafka, name, value, origin, NULL) != KT_OK)
        r->out_of_memory = true;
}

void kt_resolver_put_bool(kt_resolver *r, const char *name, bool value)
{
    kt_resolver_put(r, name, value ? "true" : "false");
}

void kt_resolver_put_int(kt_resolver *r, const char *name, int64_t value, int64_t min, int64_t max)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value < min ? min : value > max ? max : value);
    kt_resolver_put(r, name, text);
}

bool kt_rdkafka_knows(rd_kafka_conf_t *probe, const char *name)
{
    /* Getting cannot tell an unset string from an unknown name; setting can. */
    char ignored[128];
    return rd_kafka_conf_set(probe, name, "", ignored, sizeof ignored) != RD_KAFKA_CONF_UNKNOWN;
}
