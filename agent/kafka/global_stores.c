#include "agent/kafka/global_stores.h"

#include "agent/tls_settings.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    kt_tls_role role; /* whose global store it is */
    const char *location, *password, *type;
    const char *rivals[4]; /* other ways to give the same */
} store_names;

static const store_names stores[] = {
    {KT_TLS_SERVER,
     "ssl.keystore.location",
     "ssl.keystore.password",
     "ssl.keystore.type",
     {"ssl.keystore.key", "ssl.key.location", "ssl.key.pem"}},
    {KT_TLS_CLIENT,
     "ssl.truststore.location",
     "ssl.truststore.password",
     "ssl.truststore.type",
     {"ssl.truststore.certificates", "ssl.ca.location"}},
};

static const char *value_of(const kt_prop_family *family, const char *name)
{
    for (size_t i = 0; i < family->count; i++)
        if (strcmp(family->items[i].name, name) == 0)
            return family->items[i].value;
    return NULL;
}

/* False when out of memory. */
static bool add_default(kt_prop_family *family, const char *name, const char *value)
{
    if (!value || value_of(family, name))
        return true;
    kt_prop_pair *items = reallocarray(family->items, family->count + 1, sizeof *items);
    if (!items)
        return false;
    family->items = items;
    kt_prop_pair pair = {strdup(name), strdup(value)};
    if (pair.name && pair.value) {
        items[family->count++] = pair;
        return true;
    }
    free(pair.name);
    free(pair.value);
    return false;
}

static kt_status add_store(kt_prop_family *family, const store_names *names,
                           kt_definitions definitions, kt_error *err)
{
    for (const char *const *rival = names->rivals; *rival; rival++)
        if (value_of(family, *rival))
            return KT_OK;
    kt_tls_settings global = {.enabled = true};
    kt_status rc = kt_tls_settings_complete(&global, names->role, definitions, err);
    if (rc == KT_OK && (global.store || value_of(family, names->location)) &&
        !(add_default(family, names->location, global.store) &&
          add_default(family, names->password, global.password) &&
          add_default(family, names->type, global.store_type)))
        rc = kt_fail_nomem(err);
    char *strings[] = {global.store,
                       global.password,
                       global.store_type,
                       global.include_suites,
                       global.include_protocols,
                       global.exclude_suites,
                       global.exclude_protocols};
    for (size_t i = 0; i < KT_COUNT(strings); i++)
        free(strings[i]);
    return rc;
}

kt_status kt_kafka_add_global_stores(kt_prop_family *properties, kt_definitions definitions,
                                     kt_error *err)
{
    const char *protocol = value_of(properties, "security.protocol");
    bool tls = protocol && strcasestr(protocol, "SSL");
    kt_status rc = KT_OK;
    for (size_t i = 0; tls && rc == KT_OK && i < KT_COUNT(stores); i++)
        rc = add_store(properties, &stores[i], definitions, err);
    return rc;
}
