/* Any pattern, with any timestamp header, expands or is refused; plain text stays as it is. */
#include "agent/escapes.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *pattern = strndup((const char *)data, size);
    size_t len = strlen(pattern);
    size_t skipped = len < size ? len + 1 : size;
    kt_event_header header = {kt_span_of("timestamp"),
                              {(const char *)data + skipped, size - skipped}};
    kt_event event = {.headers = &header, .header_count = len < size};

    kt_buffer out = {0};
    (void)kt_escapes_outline(pattern, 'x', &out, NULL);
    kt_buffer_clear(&out);
    kt_status rc = kt_escapes_expand(pattern, &event, &out, NULL);
    if (!kt_escapes_present(pattern) && (rc != KT_OK || strcmp(kt_buffer_text(&out), pattern) != 0))
        abort();
    kt_buffer_free(&out);
    free(pattern);
    return 0;
}
