/* Any frame is refused or read, as a request and as a response; what is read can be rewritten. */
#include "protocol/message.h"

#include <stdlib.h>
#include <string.h>

static bool rewrite(bool is_request, const kt_request_header *header, kt_reader frame,
                    kt_writer *out)
{
    kt_arena arena = {0};
    kt_error err;
    void *body;
    kt_status rc =
        (is_request ? kt_request_body_read : kt_response_read)(&frame, header, &arena, &body, &err);
    if (rc == KT_OK &&
        (is_request ? kt_request_write : kt_response_write)(out, header, body, &err) != KT_OK)
        abort();
    kt_arena_free(&arena);
    return rc == KT_OK;
}

/* The first rewriting may drop unknown tags and trailing bytes; the second changes nothing. */
static void check(bool is_request, const kt_request_header *header, kt_reader frame)
{
    kt_writer first = {0}, second = {0};
    if (rewrite(is_request, header, frame, &first)) {
        size_t skip = is_request ? 14 : 4; /* the size, and a header without a client id */
        if (!rewrite(is_request, header, kt_reader_of(first.data + skip, first.len - skip),
                     &second) ||
            first.len != second.len || memcmp(first.data, second.data, first.len) != 0)
            abort();
    }
    kt_writer_free(&first);
    kt_writer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_arena arena = {0};
    kt_reader frame = kt_reader_of(data, size);
    kt_request_header header;
    if (kt_request_header_read(&frame, &arena, &header, NULL) == KT_OK) {
        header.client_id = NULL;
        check(true, &header, frame);
        kt_reader peek = frame;
        header.correlation_id = kt_read_i32(&peek, "correlation_id");
        check(false, &header, frame);
    }
    kt_arena_free(&arena);
    return 0;
}
