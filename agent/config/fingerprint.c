/* A part's settings as one text, by which a reload tells whether the part has changed. */
#include "agent/config/sketch.h"

#include <stdlib.h>
#include <string.h>

static int by_key(const void *a, const void *b)
{
    return strcmp(((const kt_setting *)a)->key, ((const kt_setting *)b)->key);
}

void kt_part_take_fingerprint(kt_sketch *sketch, kt_part *part)
{
    const kt_setting_list *all = &sketch->settings;
    kt_setting *own = kt_flow_got(sketch->flow, calloc(all->count + 1, sizeof *own));
    if (!own)
        return;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (kt_setting_under(&all->items[i], part->prefix))
            own[count++] = all->items[i];
    }
    qsort(own, count, sizeof *own, by_key);
    kt_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key = kt_setting_under(&own[i], part->prefix);
        kt_buffer_printf(&text, "%zu:%s%zu:%s", strlen(key), key, strlen(own[i].value),
                         own[i].value);
        part->uses_tls |=
            strcmp(key, "ssl") == 0 && kt_span_is_nocase(kt_span_of(own[i].value), "true");
    }
    part->fingerprint = kt_flow_got(sketch->flow, strdup(kt_buffer_text(&text)));
    kt_flow_release(sketch->flow, &text);
    free(own);
}
