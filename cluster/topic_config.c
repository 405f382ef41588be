#include "cluster/topic_config.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

bool kt_topic_config_add(kt_topic_config *config, const char *name, const char *value,
                         kt_config_source source, bool sensitive)
{
    if (!kt_array_reserve(&config->entries, &config->capacity, config->count + 1,
                          sizeof *config->entries))
        return false;
    kt_topic_config_entry entry = {.name = strdup(name),
                                   .value = value ? strdup(value) : NULL,
                                   .source = source,
                                   .sensitive = sensitive};
    if (!entry.name || (value && !entry.value)) {
        free(entry.name);
        free(entry.value);
        return false;
    }
    config->entries[config->count++] = entry;
    return true;
}

const kt_topic_config_entry *kt_topic_config_find(const kt_topic_config *config, const char *name)
{
    for (size_t i = 0; i < config->count; i++) {
        if (strcmp(config->entries[i].name, name) == 0)
            return &config->entries[i];
    }
    return NULL;
}

int32_t kt_topic_config_min_isr(const kt_topic_config *config)
{
    const kt_topic_config_entry *entry = kt_topic_config_find(config, "min.insync.replicas");
    long value = entry && entry->value ? strtol(entry->value, NULL, 10) : 0;
    return value > 0 && value <= INT32_MAX ? (int32_t)value : 0;
}

void kt_topic_config_clear(kt_topic_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        free(config->entries[i].name);
        free(config->entries[i].value);
    }
    free(config->entries);
    *config = (kt_topic_config){0};
}
