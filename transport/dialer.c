#include "base/config.h"
#include "base/error.h"
#include "transport/connection_private.h"

#include <stdlib.h>

static kt_status check_mechanism(const kt_settings *settings, kt_error *err)
{
    if (!settings->security.sasl || settings->security.sasl_password)
        return KT_OK;
    kt_config_entry entry = {.name = "sasl.mechanism"};
    kt_config_find(settings->rdkafka, entry.name, &entry);
    return kt_entry_fail(err, &entry,
                         "kt.engine=direct cannot log in with %s; use PLAIN, SCRAM-SHA-256 or "
                         "SCRAM-SHA-512, or remove kt.engine",
                         settings->security.sasl_mechanism);
}

kt_status kt_dialer_open(const kt_settings *settings, kt_dialer **out, kt_error *err)
{
    *out = NULL;
    kt_dialer *dialer = calloc(1, sizeof *dialer);
    if (!dialer)
        return kt_fail_nomem(err);
    dialer->settings = settings;
    kt_status rc = check_mechanism(settings, err);
    if (rc == KT_OK && settings->security.tls)
        rc = kt_tls_context_open(&dialer->tls, settings, err);
    if (rc == KT_OK)
        *out = dialer;
    else
        kt_dialer_close(dialer);
    return rc;
}

void kt_dialer_close(kt_dialer *dialer)
{
    if (!dialer)
        return;
    kt_tls_context_close(&dialer->tls);
    free(dialer);
}
