/* A set of properties, as in Java's producer.properties, and where log lines go. */
#ifndef KT_CONFIG_H
#define KT_CONFIG_H

#include <kt/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any number of threads may read a config that none is changing. */
typedef struct kt_config kt_config;

/* NULL when out of memory. */
KT_API kt_config *kt_config_new(void);
KT_API void kt_config_free(kt_config *config);

/* Copies both; a NULL value removes the name. Names and values are checked by kt_producer_open. */
KT_API kt_status kt_config_set(kt_config *config, const char *name, const char *value,
                               kt_error *err);

/* Sets every property in a Java properties file. */
KT_API kt_status kt_config_load(kt_config *config, const char *path, kt_error *err);

/* NULL when unset. Valid until the name is set again. */
KT_API const char *kt_config_get(const kt_config *config, const char *name);

/* The names in the order first set; NULL past the last. */
KT_API const char *kt_config_name_at(const kt_config *config, size_t index);

typedef enum kt_log_level {
    KT_LOG_ERROR = 0,
    KT_LOG_WARNING = 1,
    KT_LOG_INFO = 2,
    KT_LOG_DEBUG = 3
} kt_log_level;

/* Called from any thread, several at once. It must not call back into the producer. */
typedef void kt_log_fn(void *context, kt_log_level level, const char *message);

/* Sends lines of `level` and above in severity to `log`. Without one the library is silent. */
KT_API void kt_config_set_log(kt_config *config, kt_log_level level, kt_log_fn *log, void *context);

/* Writes one line to that function; for partitioners and interceptors. */
KT_API void kt_config_log(const kt_config *config, kt_log_level level, const char *format, ...)
    KT_PRINTF(3, 4);

#ifdef __cplusplus
}
#endif

#endif
