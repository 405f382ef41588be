/* Any bytes load as TAILDIR's tally or are refused, and give no position below zero. */
#include "agent/sources/taildir/tally.h"
#include "protocol/big_endian.h"
#include "protocol/crc32c.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool visit(void *context, kt_tally_slot *slot, kt_tally_owner owner)
{
    (void)context;
    if (kt_tally_settled(slot).pos < 0)
        abort();
    if (owner.inode % 2)
        kt_tally_drop(slot);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("tally", 0);
    for (size_t at = 0; at < size; at += 64) {
        uint8_t record[64] = {0};
        size_t len = size - at < 64 ? size - at : 64;
        memcpy(record, data + at, len);
        if (record[63] % 2) /* or nothing would pass the checksum */
            kt_store_be32(record + 60, kt_crc32c(0, record, 60));
        if (write(fd, record, len) != (ssize_t)len)
            abort();
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    kt_tally *tally;
    kt_error err;
    size_t damaged;
    if (kt_tally_open(path, &tally, &err) == KT_OK &&
        kt_tally_load(tally, visit, NULL, &damaged, &err) != KT_OK)
        abort();
    kt_tally_close(tally);
    close(fd);
    return 0;
}
