#include "interceptors/builtin.h"

#include "base/config.h"
#include "base/text.h"

static bool is_known(const char *name)
{
    if (kt_starts_with(name, KT_HEADER_PROPERTY_PREFIX))
        return strlen(name) > strlen(KT_HEADER_PROPERTY_PREFIX);
    return strcmp(name, KT_RECORD_ID_PROPERTY) == 0;
}

kt_status kt_builtin_properties_check(const kt_config *config, kt_error *err)
{
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(config, i, &entry); i++) {
        if (kt_starts_with(entry.name, KT_INTERCEPTOR_PREFIX) && !is_known(entry.name))
            return kt_entry_fail(err, &entry,
                                 "unknown property; the built-in interceptors have %sNAME and %s",
                                 KT_HEADER_PROPERTY_PREFIX, KT_RECORD_ID_PROPERTY);
    }
    return KT_OK;
}

void kt_builtin_properties_warn_unread(const kt_config *config)
{
    kt_config_entry entry;
    for (size_t i = 0; kt_config_entry_at(config, i, &entry); i++) {
        if (kt_starts_with(entry.name, KT_INTERCEPTOR_PREFIX) && !entry.was_read)
            kt_entry_warn(kt_config_logger(config), &entry,
                          "ignored, because its interceptor is not in interceptor.classes");
    }
}
