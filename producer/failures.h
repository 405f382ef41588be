/* What both engines say of a record that failed, so that the choice of engine does not show. */
#pragma once

#include "cluster/settings.h"

/* Whether a broker that answers with this error code has left the log untouched. */
bool kt_error_precedes_append(int code);

/* A broker's error code for a partition, as a status and a sentence. */
void kt_word_broker_error(kt_error *err, int code, const char *topic, int32_t partition);

/* In these two, `err` already holds the reason for the delay if `has_cause`. */
void kt_word_expiry(kt_error *err, bool has_cause, const kt_settings *settings, const char *topic,
                    int32_t partition);
void kt_word_closed(kt_error *err, bool has_cause);
