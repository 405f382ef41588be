/* Any bytes as a sample file. One cycle of what is accepted must add up to its stated size. */
#include "tools/measure/payloads.h"

#include <stdlib.h>

static void cycle(kt_bytes text, const char *delimiter)
{
    kt_payloads *payloads;
    if (kt_payloads_split(text, delimiter, &payloads, NULL) != KT_OK)
        return;
    size_t left = kt_payloads_cycle_size(payloads);
    while (left > 0) {
        kt_bytes piece = kt_payloads_next(payloads);
        if (piece.len == 0 || piece.len > left ||
            !memmem(text.data, text.len, piece.data, piece.len))
            abort();
        left -= piece.len;
    }
    kt_payloads_free(payloads);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cycle((kt_bytes){data, size}, NULL);
    cycle((kt_bytes){data, size}, "--");
    return 0;
}
