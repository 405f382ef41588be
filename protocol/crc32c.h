/* CRC-32C (Castagnoli), on the processor's own instructions where it has them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Continues `crc`, which is 0 or an earlier result, over `len` more bytes. */
uint32_t kt_crc32c(uint32_t crc, const void *data, size_t len);
