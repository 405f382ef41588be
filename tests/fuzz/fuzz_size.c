/* Any text gives a usable rate, amount or time, or an error; any keys file adds up. */
#include "base/text.h"
#include "tests/fuzz/require.h"
#include "tools/size/key_sample.h"
#include "tools/size/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void read_units(const char *text)
{
    kt_error err;
    kt_amount amount;
    if (kt_rate_parse(text, &amount, &err) == KT_OK)
        require(amount.unit && amount.value > 0 && isfinite(amount.value));
    if (kt_amount_parse(text, KT_UNIT_BYTES, &amount, &err) == KT_OK)
        require(amount.unit && amount.value > 0 && isfinite(amount.value));
    double seconds;
    if (kt_seconds_parse(text, &seconds, &err) == KT_OK)
        require(seconds > 0 && isfinite(seconds));
}

static kt_status read_span(void *context, char *buffer, size_t room, size_t *len, kt_error *err)
{
    (void)err;
    kt_span *rest = context;
    *len = rest->len < room ? rest->len : room;
    memcpy(buffer, rest->at, *len);
    *rest = (kt_span){rest->at + *len, rest->len - *len};
    return KT_OK;
}

static void read_keys(kt_span input, const char *separator)
{
    kt_error err;
    kt_key_sample sample = {0};
    if (kt_key_sample_read(&sample, (kt_stream){read_span, &input}, separator, &err) == KT_OK) {
        uint64_t records = 0;
        for (size_t i = 0; i < sample.count; i++)
            records += sample.keys[i].records;
        require(records > 0 && records == sample.records);
    }
    kt_key_sample_clear(&sample);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_span input = {(const char *)data, size};
    char *text = kt_span_dup(input);
    read_units(text);
    free(text);
    read_keys(input, NULL);
    read_keys(input, ":");
    return 0;
}
