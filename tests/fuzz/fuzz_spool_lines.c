/* Any bytes give lines of valid UTF-8 within the limit, and a resumed read gives the same rest. */
#include "agent/sources/spool/lines.h"
#include "tests/fuzz/require.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the mark at the end; `after_first` gets the one behind the first line. */
static kt_spool_mark read_on(kt_spool_lines *lines, kt_spool_mark from, kt_spool_mark *after_first)
{
    require(kt_spool_lines_start(lines, from, NULL) == KT_OK);
    require(kt_spool_lines_mark(lines).offset == from.offset);
    kt_span line;
    while (kt_spool_lines_next(lines, &line, NULL) == KT_OK && line.at) {
        require(line.len <= 4 * (size_t)lines->max_characters);
        require(kt_utf8_valid(line.at, line.len));
        if (after_first->offset == 0)
            *after_first = kt_spool_lines_mark(lines);
    }
    return kt_spool_lines_mark(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const charsets[] = {"UTF-8", "UTF-16", "ISO-8859-1"};
    if (size < 3)
        return 0;
    kt_spool_lines lines = {.fd = memfd_create("spooled", 0),
                            .charset = charsets[data[0] % 3],
                            .policy = (kt_decode_policy)(data[1] % 3),
                            .max_characters = 1 + data[2] % 16};
    require(write(lines.fd, data + 3, size - 3) == (ssize_t)size - 3);
    kt_spool_mark first = {0};
    kt_spool_mark whole = read_on(&lines, (kt_spool_mark){0}, &first);
    kt_spool_mark resumed = read_on(&lines, first, &first);
    require(whole.offset == resumed.offset && whole.crc == resumed.crc);
    kt_spool_lines_clear(&lines);
    (void)close(lines.fd);
    return 0;
}
