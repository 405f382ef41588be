#include "base/config.h"

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    char *value;
    char *origin;
    atomic_bool was_read; /* readers share a config, and each sets this */
} property;

typedef struct {
    char *kind;
    char *name;
    void *data;
    size_t size;
} registration;

struct kt_config {
    property *properties;
    size_t property_count, property_capacity;
    registration *registrations;
    size_t registration_count, registration_capacity;
    kt_logger logger;
};

kt_config *kt_config_new(void)
{
    return calloc(1, sizeof(kt_config));
}

static void clear_property(property *p)
{
    if (p->value) /* it may be a password */
        explicit_bzero(p->value, strlen(p->value));
    free(p->name);
    free(p->value);
    free(p->origin);
}

static void clear_registration(registration *r)
{
    free(r->kind);
    free(r->name);
    free(r->data);
}

void kt_config_free(kt_config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->property_count; i++)
        clear_property(&config->properties[i]);
    for (size_t i = 0; i < config->registration_count; i++)
        clear_registration(&config->registrations[i]);
    free(config->properties);
    free(config->registrations);
    free(config);
}

/* property_count when absent. */
static size_t index_of(const kt_config *config, const char *name)
{
    size_t i = 0;
    while (i < config->property_count && strcmp(config->properties[i].name, name) != 0)
        i++;
    return i;
}

static void unset(kt_config *config, const char *name)
{
    for (size_t i = 0; i < config->property_count; i++) {
        property *p = &config->properties[i];
        if (strcmp(p->name, name) == 0) {
            clear_property(p);
            memmove(p, p + 1, (--config->property_count - i) * sizeof *p);
            return;
        }
    }
}

kt_status kt_config_set_from(kt_config *config, const char *name, const char *value,
                             const char *origin, kt_error *err)
{
    if (!config || !name || !*name)
        return kt_fail(err, KT_EINVAL, "setting a property needs a config and a name");
    if (!value) {
        unset(config, name);
        return KT_OK;
    }
    size_t index = index_of(config, name);
    bool is_new = index >= config->property_count;
    if (index == KT_CONFIG_MAX_PROPERTIES)
        return kt_fail(err, KT_ECONFIG, "more than %d properties", KT_CONFIG_MAX_PROPERTIES);

    /* Copied before the old one goes, as the arguments may point into it. */
    property fresh = {strdup(name), strdup(value), origin ? strdup(origin) : NULL, false};
    if (!fresh.name || !fresh.value || (origin && !fresh.origin) ||
        !kt_array_reserve(&config->properties, &config->property_capacity, index + 1,
                          sizeof fresh)) {
        clear_property(&fresh);
        return kt_fail_nomem(err);
    }
    if (is_new)
        config->property_count++;
    else
        clear_property(&config->properties[index]);
    config->properties[index] = fresh;
    return KT_OK;
}

kt_status kt_config_set(kt_config *config, const char *name, const char *value, kt_error *err)
{
    return kt_config_set_from(config, name, value, NULL, err);
}

kt_status kt_config_set_default(kt_config *config, const char *name, const char *value,
                                kt_error *err)
{
    bool is_set = index_of(config, name) < config->property_count;
    return is_set ? KT_OK : kt_config_set(config, name, value, err);
}

static kt_status set_loaded(void *config, const kt_property *p, kt_error *err)
{
    char origin[sizeof(kt_shown) + 24];
    snprintf(origin, sizeof origin, "%s:%zu", KT_SHOW(p->source), p->line);
    return kt_config_set_from(config, p->name, p->value, origin, err);
}

kt_status kt_config_load(kt_config *config, const char *path, kt_error *err)
{
    if (!config || !path)
        return kt_fail(err, KT_EINVAL, "kt_config_load needs a config and a path");
    /* Read aside, so that a bad file changes nothing. */
    kt_config *loaded = kt_config_new();
    if (!loaded)
        return kt_fail_nomem(err);
    kt_status rc = kt_properties_load(path, &config->logger, set_loaded, loaded, err);
    if (rc == KT_OK)
        rc = kt_config_merge(config, loaded, err);
    kt_config_free(loaded);
    return rc;
}

const char *kt_config_get(const kt_config *config, const char *name)
{
    if (!config || !name)
        return NULL;
    size_t index = index_of(config, name);
    if (index >= config->property_count)
        return NULL;
    config->properties[index].was_read = true;
    return config->properties[index].value;
}

const char *kt_config_name_at(const kt_config *config, size_t index)
{
    return config && index < config->property_count ? config->properties[index].name : NULL;
}

bool kt_config_entry_at(const kt_config *config, size_t index, kt_config_entry *entry)
{
    if (index >= config->property_count)
        return false;
    const property *p = &config->properties[index];
    *entry = (kt_config_entry){p->name, p->value, p->origin, p->was_read};
    return true;
}

bool kt_config_find(const kt_config *config, const char *name, kt_config_entry *entry)
{
    return kt_config_entry_at(config, index_of(config, name), entry);
}

kt_status kt_config_merge(kt_config *config, const kt_config *from, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < from->property_count; i++) {
        const property *p = &from->properties[i];
        rc = kt_config_set_from(config, p->name, p->value, p->origin, err);
    }
    for (size_t i = 0; rc == KT_OK && i < from->registration_count; i++) {
        const registration *r = &from->registrations[i];
        rc = kt_config_register(config, r->kind, r->name, r->data, r->size, err);
    }
    if (from->logger.write)
        config->logger = from->logger;
    return rc;
}

kt_config *kt_config_copy(const kt_config *config)
{
    kt_config *copy = kt_config_new();
    if (copy && kt_config_merge(copy, config, NULL) != KT_OK) {
        kt_config_free(copy);
        return NULL;
    }
    return copy;
}

void kt_config_set_log(kt_config *config, kt_log_level level, kt_log_fn *log, void *context)
{
    if (config)
        config->logger = (kt_logger){.write = log, .context = context, .level = level};
}

const kt_logger *kt_config_logger(const kt_config *config)
{
    return &config->logger;
}

void kt_config_log(const kt_config *config, kt_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    kt_vlog(config ? &config->logger : NULL, level, format, args);
    va_end(args);
}

KT_PRINTF(3, 0)
static kt_status describe(kt_error *err, const kt_config_entry *entry, const char *format,
                          va_list args)
{
    char text[sizeof err->message];
    vsnprintf(text, sizeof text, format, args);
    return kt_fail(err, KT_ECONFIG, "%s%s%s: %s", entry->origin ? entry->origin : "",
                   entry->origin ? ": " : "", KT_SHOW(entry->name), text);
}

kt_status kt_entry_fail(kt_error *err, const kt_config_entry *entry, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    kt_status rc = describe(err, entry, format, args);
    va_end(args);
    return rc;
}

void kt_entry_warn(const kt_logger *logger, const kt_config_entry *entry, const char *format, ...)
{
    kt_error warning;
    va_list args;
    va_start(args, format);
    describe(&warning, entry, format, args);
    va_end(args);
    kt_log(logger, KT_LOG_WARNING, "%s", warning.message);
}

kt_status kt_config_register(kt_config *config, const char *kind, const char *name,
                             const void *data, size_t size, kt_error *err)
{
    if (!config || !name || !*name || strpbrk(name, ",/ \t\r\n"))
        return kt_fail(err, KT_EINVAL,
                       "registering a %s needs a config, and a name without blanks, ',' or '/'",
                       kind);
    if (kt_config_registered(config, kind, name))
        return kt_fail(err, KT_EEXIST, "%s '%s' is registered already", kind, KT_SHOW(name));

    registration fresh = {strdup(kind), strdup(name), malloc(size), size};
    if (!fresh.kind || !fresh.name || !fresh.data ||
        !kt_array_reserve(&config->registrations, &config->registration_capacity,
                          config->registration_count + 1, sizeof fresh)) {
        clear_registration(&fresh);
        return kt_fail_nomem(err);
    }
    memcpy(fresh.data, data, size);
    config->registrations[config->registration_count++] = fresh;
    return KT_OK;
}

const void *kt_config_registered(const kt_config *config, const char *kind, const char *name)
{
    for (size_t i = 0; i < config->registration_count; i++) {
        const registration *r = &config->registrations[i];
        if (strcmp(r->kind, kind) == 0 && strcmp(r->name, name) == 0)
            return r->data;
    }
    return NULL;
}

const char *kt_config_registered_name_at(const kt_config *config, const char *kind, size_t index)
{
    for (size_t i = 0; i < config->registration_count; i++)
        if (strcmp(config->registrations[i].kind, kind) == 0 && index-- == 0)
            return config->registrations[i].name;
    return NULL;
}
