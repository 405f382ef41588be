/* Any text gives a moment that survives being shown and read again, or an error. */
#include "base/text.h"
#include "tools/common/moment.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = kt_span_dup((kt_span){(const char *)data, size});
    kt_error err;
    int64_t ms, again;
    if (kt_duration_parse(text, &ms, &err) == KT_OK && ms < 0)
        abort();
    if (kt_moment_parse(text, KT_ZONE_LOCAL, INT64_C(1704164645678), &ms, &err) == KT_OK) {
        if (ms < 0)
            abort();
        if (kt_moment_parse(kt_moment_show(ms).text, KT_ZONE_UTC, 0, &again, &err) == KT_OK &&
            again != ms)
            abort();
    }
    free(text);
    return 0;
}
