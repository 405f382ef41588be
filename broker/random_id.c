#include "broker/random_id.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

kt_status kt_id_generate(uint8_t id[KT_ID_BYTES], kt_error *err)
{
    if (getrandom(id, KT_ID_BYTES, 0) != KT_ID_BYTES)
        return kt_fail_errno(err, errno, "cannot get random bytes for an id");
    id[0] &= 0x7f;                 /* so that its text cannot start with '-' and pass for a flag */
    id[6] = (id[6] & 0x0f) | 0x40; /* a version 4 UUID, which is never one of the reserved ids */
    id[8] = (id[8] & 0x3f) | 0x80;
    return KT_OK;
}

void kt_id_format(const uint8_t id[KT_ID_BYTES], char text[KT_ID_CHARS + 1])
{
    for (size_t i = 0; i < KT_ID_CHARS; i++) {
        size_t byte = i * 6 / 8;
        unsigned pair = (unsigned)id[byte] << 8 | (byte + 1 < KT_ID_BYTES ? id[byte + 1] : 0U);
        text[i] = alphabet[pair >> (10 - i * 6 % 8) & 0x3f];
    }
    text[KT_ID_CHARS] = '\0';
}

bool kt_id_parse(const char *text, size_t len, uint8_t id[KT_ID_BYTES])
{
    unsigned bits = 0;
    unsigned held = 0;
    for (size_t i = 0; len == KT_ID_CHARS && i < len; i++) {
        const char *digit = memchr(alphabet, text[i], sizeof alphabet - 1);
        if (!digit)
            return false;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - alphabet);
        held += 6;
        if (held >= 8) {
            held -= 8;
            *id++ = (uint8_t)(bits >> held);
        }
    }
    return len == KT_ID_CHARS;
}
