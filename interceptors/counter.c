/* counter: counts successes and failures, and logs both at close. */
#include "base/error.h"
#include "interceptors/builtin.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const kt_config *config;
    /* Refused sends are reported on the sending threads. */
    atomic_ullong succeeded;
    atomic_ullong failed;
} counts;

static kt_status configure(void *context, const kt_config *config, void **state, kt_error *err)
{
    (void)context;
    counts *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->config = config;
    *state = self;
    return KT_OK;
}

static void on_acknowledgement(void *state, const kt_report *report)
{
    counts *self = state;
    atomic_fetch_add_explicit(report->status == KT_OK ? &self->succeeded : &self->failed, 1,
                              memory_order_relaxed);
}

static void log_and_close(void *state)
{
    counts *self = state;
    kt_config_log(self->config, KT_LOG_INFO, "counter: %llu succeeded, %llu failed",
                  atomic_load(&self->succeeded), atomic_load(&self->failed));
    free(self);
}

const kt_interceptor kt_interceptor_counter = {
    .size = sizeof(kt_interceptor),
    .configure = configure,
    .on_acknowledgement = on_acknowledgement,
    .close = log_and_close,
};
