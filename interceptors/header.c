/* header: adds one fixed header for each kt.interceptor.header.NAME=VALUE. */
#include "base/error.h"
#include "base/text.h"
#include "interceptors/builtin.h"

#include <stdlib.h>

typedef struct {
    size_t count;
    kt_header headers[]; /* they point into the config */
} header_list;

/* Returns how many the config sets, and stores them if `headers` is not NULL. */
static size_t collect(const kt_config *config, kt_header *headers)
{
    const size_t prefix_len = strlen(KT_HEADER_PROPERTY_PREFIX);
    size_t count = 0;
    const char *name;
    for (size_t i = 0; (name = kt_config_name_at(config, i)); i++) {
        if (!kt_starts_with(name, KT_HEADER_PROPERTY_PREFIX))
            continue;
        if (headers)
            headers[count] = (kt_header){name + prefix_len, kt_text(kt_config_get(config, name))};
        count++;
    }
    return count;
}

static kt_status configure(void *context, const kt_config *config, void **state, kt_error *err)
{
    (void)context;
    size_t count = collect(config, NULL);
    if (count == 0)
        return kt_fail(err, KT_ECONFIG,
                       "no header to add; set " KT_HEADER_PROPERTY_PREFIX "NAME=VALUE");
    header_list *list = malloc(sizeof *list + count * sizeof(kt_header));
    if (!list)
        return kt_fail_nomem(err);
    list->count = collect(config, list->headers);
    *state = list;
    return KT_OK;
}

static kt_status on_send(void *state, kt_draft *draft, kt_error *err)
{
    (void)err;
    const header_list *list = state;
    kt_status rc = KT_OK;
    for (size_t i = 0; i < list->count && rc == KT_OK; i++)
        rc = kt_draft_add_header(draft, list->headers[i].name, list->headers[i].value);
    return rc;
}

const kt_interceptor kt_interceptor_header = {
    .size = sizeof(kt_interceptor),
    .configure = configure,
    .on_send = on_send,
    .close = free,
};
