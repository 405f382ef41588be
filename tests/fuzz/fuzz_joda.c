/* A pattern, a newline and a text. The remembered offset never changes the answer. */
#include "agent/interceptors/joda.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    if (!end)
        return 0;
    size_t len = (size_t)(end - data);
    char *pattern = strndup((const char *)data, len);
    kt_span text = {(const char *)end + 1, size - len - 1};
    kt_joda *joda;
    int64_t first, second;
    if (kt_joda_compile(pattern, &joda, NULL) == KT_OK && kt_joda_parse(joda, text, &first) &&
        (!kt_joda_parse(joda, text, &second) || first != second))
        abort();
    kt_joda_free(joda);
    free(pattern);
    return 0;
}
