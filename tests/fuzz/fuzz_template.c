/* A --format template that passes the check must be safe to follow. */
#include "tests/fuzz/require.h"
#include "tools/consume/template.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    require(text);
    kt_error err;
    /* Headers need a message from librdkafka. */
    if (kt_template_check(text, &err) == KT_OK && !strstr(text, "%h")) {
        kt_formatter formatter = {.template_text = text, .null_literal = kt_text("")};
        kt_consumed record = {.topic = "t", .value = kt_text("v")};
        kt_buffer out = {0};
        require(kt_template_write(&formatter, &record, &out, &err) == KT_OK);
        kt_buffer_free(&out);
    }
    free(text);
    return 0;
}
