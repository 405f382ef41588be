#include "protocol/crc32c.h"

#include <isa-l/crc.h>

#include <limits.h>

uint32_t kt_crc32c(uint32_t crc, const void *data, size_t len)
{
    /* ISA-L leaves the inversions to its caller, counts in ints, and omits a const. */
    unsigned char *at = (unsigned char *)data;
    crc = ~crc;
    while (len > 0) {
        int step = len > INT_MAX ? INT_MAX : (int)len;
        crc = crc32_iscsi(at, step, crc);
        at += step;
        len -= (size_t)step;
    }
    return ~crc;
}
