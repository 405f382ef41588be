/* Any sasl.jaas.config gives a login module or an error. */
#include "base/text.h"
#include "cluster/settings/jaas.h"

#include <stdlib.h>

static void parse(const char *prefix, kt_span input)
{
    kt_buffer text = {0};
    kt_buffer_puts(&text, prefix);
    kt_buffer_append(&text, input.at, input.len);
    /* An exact allocation, so that reading past the end is caught. */
    char *exact = kt_span_dup((kt_span){text.data, text.len});
    kt_jaas jaas;
    kt_error err;
    if (kt_jaas_parse(exact, &jaas, &err) == KT_OK && !*jaas.module)
        abort();
    kt_jaas_clear(&jaas);
    free(exact);
    kt_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_span input = {(const char *)data, size};
    parse("", input);
    parse("Module required ", input);
    return 0;
}
