#include "tools/common/json.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/output.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
};

json_t *kt_json_bytes(const void *data, size_t len)
{
    if (!data)
        return json_null();
    if (kt_utf8_valid(data, len))
        return json_stringn_nocheck(data, len);

    kt_buffer text = {0};
    for (size_t at = 0; at < len;) {
        uint32_t code_point;
        size_t width = kt_utf8_decode((const char *)data + at, len - at, &code_point);
        kt_utf8_append(&text, width ? code_point : REPLACEMENT_CHARACTER);
        at += width ? width : 1;
    }
    json_t *string = text.failed ? NULL : json_stringn_nocheck(text.data, text.len);
    kt_buffer_free(&text);
    return string;
}

json_t *kt_json_text(const char *text)
{
    return kt_json_bytes(text, text ? strlen(text) : 0);
}

static int write_piece(const char *piece, size_t len, void *context)
{
    (void)context;
    kt_output_write(piece, len);
    return 0;
}

kt_status kt_json_print(json_t *value, kt_error *err)
{
    /* In ASCII, no control character or direction override reaches a terminal. */
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII;
    bool printed = value && json_dump_callback(value, write_piece, NULL, flags) == 0;
    json_decref(value);
    if (!printed)
        return kt_fail_nomem(err);
    kt_output_write("\n", 1);
    return KT_OK;
}

void kt_json_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}
