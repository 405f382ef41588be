/* timestamp: the value becomes "<epoch ms>,<value>". */
#include "base/clock.h"
#include "interceptors/builtin.h"
#include "interceptors/draft.h"

static kt_status on_send(void *state, kt_draft *draft, kt_error *err)
{
    (void)state;
    (void)err;
    /* A tombstone that was given a value would no longer delete its key. */
    if (!kt_draft_record(draft)->value.data)
        return KT_OK;

    /* Not snprintf, which is slow for something done once a record. */
    char text[sizeof "18446744073709551615,"];
    char *end = text + sizeof text;
    char *start = end;
    uint64_t now = (uint64_t)kt_epoch_ms();
    *--start = ',';
    do {
        *--start = (char)('0' + now % 10);
        now /= 10;
    } while (now > 0);
    return kt_draft_prefix_value(draft, (kt_bytes){start, (size_t)(end - start)});
}

const kt_interceptor kt_interceptor_timestamp = {
    .size = sizeof(kt_interceptor),
    .on_send = on_send,
};
