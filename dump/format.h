/* What the writers and the reader of JSON dumps agree on. docs/dump.md defines the format. */
#pragma once

#include "base/buffer.h"

#include <kt/record.h>

/* Readers refuse members that they do not know, so a new member needs a new version. */
#define KT_DUMP_VERSION 1

/* Added to the name of a member whose bytes are not text. */
#define KT_DUMP_BASE64 "_base64"

/* A member that holds bytes. `opening` runs up to the last letter of its name, as in `,"key`. */
void kt_dump_put_bytes(kt_buffer *out, const char *opening, kt_bytes bytes);

/* One item of the list "headers". */
void kt_dump_put_header(kt_buffer *out, kt_header header, bool first);
