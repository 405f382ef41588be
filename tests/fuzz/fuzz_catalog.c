/* A line of the catalog that is accepted names no other folder, and is written back as it reads. */
#include "broker/topics/catalog_file.h"
#include "broker/topics/topic_configs.h"

#include <stdlib.h>
#include <string.h>

/* NULL when the overrides are refused. */
static char *stored_form(kt_span text)
{
    kt_overrides overrides;
    kt_topic_settings settings;
    kt_error err;
    if (kt_overrides_parse(text, &overrides, &err) != KT_OK ||
        kt_overrides_resolve(&overrides, &(kt_topic_settings){0}, &settings, &err) != KT_OK)
        return NULL;
    return kt_overrides_format(&overrides);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_catalog_line line;
    kt_error err;
    if (kt_catalog_line_parse((kt_span){(const char *)data, size}, &line, &err) != KT_OK)
        return 0;
    if (memchr(line.name.at, '/', line.name.len) || line.partition_count < 1)
        abort();
    char *once = stored_form(line.overrides);
    char *twice = once ? stored_form(kt_span_of(once)) : NULL;
    if (once && (!twice || strcmp(once, twice) != 0 || strchr(once, '\n')))
        abort();
    free(once);
    free(twice);
    return 0;
}
