/* Any --from-file gives an error, or rows that an export writes so that they read back the same. */
#include "tools/groups/reset_file.h"

#include <stdlib.h>
#include <string.h>

static bool same(const kt_reset_row *a, const kt_reset_row *b)
{
    bool same_group = a->group && b->group ? strcmp(a->group, b->group) == 0 : a->group == b->group;
    return same_group && strcmp(a->topic, b->topic) == 0 && a->partition == b->partition &&
           a->offset == b->offset;
}

static void check_round_trip(const kt_reset_file *file)
{
    kt_buffer text = {0};
    kt_buffer_putc(&text, '\n'); /* lest a group's name pass for a byte-order mark */
    for (const kt_reset_row *row = file->rows; row < file->rows + file->count; row++)
        kt_reset_file_append(&text, row->group, row->topic, row->partition, row->offset);
    kt_reset_file again = {0};
    kt_error err;
    if (kt_reset_file_parse((kt_span){text.data, text.len}, "export", &again, &err) != KT_OK ||
        again.count != file->count)
        abort();
    for (size_t i = 0; i < file->count; i++) {
        if (!same(&file->rows[i], &again.rows[i]))
            abort();
    }
    kt_reset_file_clear(&again);
    kt_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_reset_file file = {0};
    kt_error err;
    if (kt_reset_file_parse((kt_span){(const char *)data, size}, "input", &file, &err) == KT_OK)
        check_round_trip(&file);
    kt_reset_file_clear(&file);
    return 0;
}
