/* The built-in interceptors, a file each. Their properties start with KT_INTERCEPTOR_PREFIX. */
#pragma once

#include <kt/interceptor.h>

#define KT_INTERCEPTOR_PREFIX "kt.interceptor."
#define KT_HEADER_PROPERTY_PREFIX KT_INTERCEPTOR_PREFIX "header."
#define KT_RECORD_ID_PROPERTY KT_INTERCEPTOR_PREFIX "record-id.header"

extern const kt_interceptor kt_interceptor_counter;
extern const kt_interceptor kt_interceptor_header;
extern const kt_interceptor kt_interceptor_record_id;
extern const kt_interceptor kt_interceptor_timestamp;

/* Refuses a property under the prefix that no built-in has. */
kt_status kt_builtin_properties_check(const kt_config *config, kt_error *err);

/* Once the chain is configured, warns of those that no interceptor in it has read. */
void kt_builtin_properties_warn_unread(const kt_config *config);
