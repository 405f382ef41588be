#include "tools/groups/table.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/output.h"

#include <inttypes.h>
#include <string.h>

void kt_table_text(kt_table *table, const char *text)
{
    if (!text || !*text)
        text = "-";
    kt_append_printable(&table->cells, text, strlen(text));
    kt_buffer_putc(&table->cells, '\0');
}

void kt_table_blank(kt_table *table)
{
    kt_buffer_putc(&table->cells, '\0');
}

void kt_table_number(kt_table *table, int64_t number)
{
    kt_buffer_printf(&table->cells, "%" PRId64, number);
    kt_buffer_putc(&table->cells, '\0');
}

void kt_table_offset(kt_table *table, int64_t offset)
{
    if (offset < 0)
        kt_table_text(table, NULL);
    else
        kt_table_number(table, offset);
}

/* In characters. Cells are well-formed UTF-8 once escaped. */
static size_t width_of(const char *cell)
{
    size_t width = 0;
    for (; *cell; cell++)
        width += ((unsigned char)*cell & 0xc0) != 0x80;
    return width;
}

static void print_cell(const char *cell, size_t width, bool last)
{
    size_t used = width_of(cell);
    kt_output_printf("%s%*s%c", cell, used < width ? (int)(width - used) : 0, "",
                     last ? '\n' : ' ');
}

kt_status kt_table_print(kt_table *table, kt_error *err)
{
    const kt_column *columns = table->columns;
    kt_buffer *cells = &table->cells;
    if (cells->failed) {
        kt_buffer_free(cells);
        return kt_fail_nomem(err);
    }

    size_t widths[KT_TABLE_MAX_COLUMNS] = {0};
    size_t count = 0;
    for (; count < KT_TABLE_MAX_COLUMNS && columns[count].title; count++)
        widths[count] = columns[count].width;
    for (size_t at = 0, i = 0; at < cells->len; at += strlen(cells->data + at) + 1) {
        size_t width = width_of(cells->data + at);
        if (columns[i].grows && width > widths[i])
            widths[i] = width;
        i = i + 1 < count ? i + 1 : 0;
    }

    for (size_t i = 0; i < count; i++)
        print_cell(columns[i].title, widths[i], i + 1 == count);
    for (size_t at = 0, i = 0; at < cells->len; at += strlen(cells->data + at) + 1) {
        print_cell(cells->data + at, widths[i], i + 1 == count);
        i = i + 1 < count ? i + 1 : 0;
    }
    kt_buffer_free(cells);
    return KT_OK;
}
