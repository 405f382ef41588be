/* What the files that read and describe the broker's settings share. */
#pragma once

#include "base/prop_table.h"
#include "broker/settings.h"

#define KT_DEFAULT_LISTENERS "PLAINTEXT://127.0.0.1:9092"

/* The settings that need no code of their own to read. */
extern const kt_prop kt_broker_props[];

/* Each ends with NULL. */
extern const char *const kt_inert_names[];
extern const char *const kt_inert_prefixes[];

kt_status kt_settings_read_listeners(const kt_config *config, kt_broker_settings *settings,
                                     kt_error *err);

/* Refuses what asks for security, warns of unknown names, and lists those without effect. */
kt_status kt_settings_review_names(const kt_config *config, kt_error *err);
