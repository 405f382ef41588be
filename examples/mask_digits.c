/*
 * An interceptor in a shared object: it replaces every digit of a value with '#'.
 *
 *   cc -shared -fPIC $(pkg-config --cflags kt) mask_digits.c -o mask_digits.so
 *   kt-produce --topic first --interceptor ./mask_digits.so
 */
#include <kt/plugin.h>

#include <stdlib.h>

static kt_status mask_digits(void *state, kt_draft *draft, kt_error *err)
{
    (void)state;
    kt_bytes value = kt_draft_record(draft)->value;
    if (value.len == 0)
        return KT_OK;

    char *masked = (char *)malloc(value.len);
    if (!masked)
        return kt_fail(err, KT_ENOMEM, "out of memory");
    memcpy(masked, value.data, value.len);
    for (size_t i = 0; i < value.len; i++) {
        if (masked[i] >= '0' && masked[i] <= '9')
            masked[i] = '#';
    }
    value.data = masked;
    kt_status rc = kt_draft_set_value(draft, value); /* copies */
    free(masked);
    return rc;
}

const kt_interceptor *kt_interceptor_plugin_v1(void)
{
    static const kt_interceptor interceptor = {
        .size = sizeof(kt_interceptor),
        .context = NULL,
        .configure = NULL,
        .on_send = mask_digits,
        .on_acknowledgement = NULL,
        .close = NULL,
    };
    return &interceptor;
}
