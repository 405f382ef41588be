/* Any file gives well-formed properties or an error, and a table takes or refuses each value. */
#include "base/prop_table.h"
#include "base/properties.h"

#include <stdlib.h>
#include <string.h>

static kt_status check(void *last_line, const kt_property *p, kt_error *err)
{
    size_t *last = last_line;
    if (!*p->name || p->line <= *last || !kt_utf8_valid(p->name, strlen(p->name)) ||
        !kt_utf8_valid(p->value, strlen(p->value)))
        abort();
    *last = p->line;

    static const kt_prop number = {.type = KT_PROP_INT, .min = INT64_MIN, .max = INT64_MAX};
    kt_config_entry entry = {.name = p->name, .value = p->value};
    int64_t value;
    if (kt_prop_parse(&number, &entry, NULL, &value, err) != KT_OK && strchr(err->message, '\x1b'))
        abort();
    return KT_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t last_line = 0;
    kt_error err;
    kt_properties_parse(data, size, "fuzz", NULL, check, &last_line, &err);
    return 0;
}
