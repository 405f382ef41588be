#include "tools/common/admin.h"

kt_status kt_admin_settings(const kt_cluster_options *options, kt_settings **out, kt_error *err)
{
    *out = NULL;
    kt_config *config;
    kt_status rc = kt_cluster_options_config(options, NULL, &config, err);
    if (rc != KT_OK)
        return rc;
    rc = kt_settings_resolve(config, KT_ROLE_ADMIN, out, err);
    kt_config_free(config);
    return rc;
}

kt_status kt_admin_connect(const kt_settings *settings, kt_client **out, kt_error *err)
{
    *out = NULL;
    kt_status rc = kt_client_open(settings, NULL, NULL, out, err);
    if (rc == KT_OK && (rc = kt_client_connect(*out, err)) != KT_OK) {
        kt_client_close(*out);
        *out = NULL;
    }
    return rc;
}
