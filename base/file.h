/* Reading a small file whole. */
#pragma once

#include "base/buffer.h"

/* Appends the contents of a file or pipe; KT_ETOOLARGE beyond `limit` bytes. Errors name `path`. */
kt_status kt_file_read(const char *path, size_t limit, kt_buffer *out, kt_error *err);
