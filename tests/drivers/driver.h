/* What the drivers of libkt share. */
#pragma once

#include <kt/kt.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(bool ok, const char *otherwise)
{
    if (!ok) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, otherwise);
        _Exit(1);
    }
}

static inline void print_log(void *context, kt_log_level level, const char *message)
{
    (void)context;
    (void)level;
    fprintf(stderr, "%s\n", message);
}

/* `properties` are NAME=VALUE, up to a NULL. `client_id` may be NULL. The log goes to stderr. */
static inline kt_producer *open_producer(const char *client_id, kt_log_level level,
                                         char **properties)
{
    kt_error err;
    kt_config *config = kt_config_new();
    require(config != NULL, "out of memory");
    kt_config_set_log(config, level, print_log, NULL);
    if (client_id)
        require(kt_config_set(config, "client.id", client_id, &err) == KT_OK, err.message);
    for (; *properties; properties++) {
        char *value = *properties;
        const char *name = strsep(&value, "=");
        require(kt_config_set(config, name, value, &err) == KT_OK, err.message);
    }
    kt_producer *producer;
    require(kt_producer_open(config, &producer, &err) == KT_OK, err.message);
    kt_config_free(config);
    return producer;
}
