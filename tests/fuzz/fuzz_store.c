/* Any key or trust store gives PEM or an error. */
#include "cluster/settings/store.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_store_source source = {.bytes = {(const char *)data, size}, .wants_key = size % 2};
    kt_store store;
    kt_error err;
    if (kt_store_read(&source, &store, &err) == KT_OK &&
        !kt_starts_with(store.certificates, "-----BEGIN CERTIFICATE-----\n"))
        abort();
    kt_store_clear(&store);
    return 0;
}
