/*
 * record-id: gives each record a UUID in a header, by which a consumer can drop duplicates.
 *
 * A producer draws 122 random bits once and counts up in the low 62, so an id costs no system call.
 * RFC 9562 calls such a layout of one's own version 8.
 */
#include "base/error.h"
#include "interceptors/builtin.h"
#include "interceptors/draft.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define UUID_LEN 36

typedef struct {
    const char *header;
    uint64_t high;
    _Atomic uint64_t low;
} id_source;

static kt_status configure(void *context, const kt_config *config, void **state, kt_error *err)
{
    (void)context;
    const char *header = kt_config_get(config, KT_RECORD_ID_PROPERTY);
    if (header && !*header)
        return kt_fail(err, KT_ECONFIG, KT_RECORD_ID_PROPERTY " is empty; give a header's name");
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0)
        return kt_fail_errno(err, errno, "cannot get random bytes");

    id_source *source = malloc(sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->header = header ? header : "record-id";
    source->high = bits[0];
    atomic_init(&source->low, bits[1]);
    *state = source;
    return KT_OK;
}

static void format_uuid(uint64_t high, uint64_t low, char text[UUID_LEN])
{
    const uint64_t halves[] = {
        (high & ~UINT64_C(0xf000)) | 0x8000,           /* version 8 */
        (low & (UINT64_MAX >> 2)) | UINT64_C(1) << 63, /* variant 2 */
    };
    for (int digit = 0; digit < 32; digit++) {
        if (digit == 8 || digit == 12 || digit == 16 || digit == 20)
            *text++ = '-';
        *text++ = "0123456789abcdef"[halves[digit / 16] >> (60 - 4 * (digit % 16)) & 0xf];
    }
}

static kt_status on_send(void *state, kt_draft *draft, kt_error *err)
{
    (void)err;
    id_source *source = state;
    /* A record that is forwarded keeps its identity. */
    if (kt_draft_has_header(draft, source->header))
        return KT_OK;
    char id[UUID_LEN];
    format_uuid(source->high, atomic_fetch_add_explicit(&source->low, 1, memory_order_relaxed), id);
    return kt_draft_add_header(draft, source->header, (kt_bytes){id, sizeof id});
}

const kt_interceptor kt_interceptor_record_id = {
    .size = sizeof(kt_interceptor),
    .configure = configure,
    .on_send = on_send,
    .close = free,
};
