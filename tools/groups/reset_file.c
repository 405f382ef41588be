/*
 * The file often passes through a spreadsheet, so quotes, other separators, a header and empty rows
 * are understood. Anything doubtful is an error, because a misread offset skips records.
 */
#include "tools/groups/reset_file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/plural.h"
#include "base/text_decode.h"
#include "base/topology.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",;\t|"
#define BOM "\xef\xbb\xbf"

typedef enum {
    GROUP,
    TOPIC,
    PARTITION,
    OFFSET,
    FIELD_COUNT
} field;

static const char *const field_names[FIELD_COUNT] = {"group", "topic", "partition", "offset"};

enum {
    MAX_CELLS = 32,
    ABSENT = -1
};

typedef struct {
    kt_span rest;
    size_t line;
    char separator; /* 0 until the first one is seen */
    kt_buffer cells[MAX_CELLS];
    int cell_count; /* without empty ones at the end */
    int width;      /* of the first row; 0 before it */
    bool has_header;
    int column[FIELD_COUNT];
} parser;

static bool ends_cell(parser *p, char byte)
{
    if (!p->separator && strchr(SEPARATORS, byte))
        p->separator = byte;
    return byte == p->separator;
}

static kt_span up_to_separator(parser *p, kt_span *line)
{
    kt_span text = {line->at, 0};
    while (text.len < line->len && !ends_cell(p, text.at[text.len]))
        text.len++;
    *line = (kt_span){line->at + text.len, line->len - text.len};
    return kt_trim(text);
}

/* `line` starts at the opening quote, and is left after the closing one. */
static bool take_quoted(kt_span *line, kt_buffer *cell)
{
    for (size_t i = 1; i < line->len; i++) {
        if (line->at[i] == '"' && (++i == line->len || line->at[i] != '"')) {
            *line = (kt_span){line->at + i, line->len - i};
            return true;
        }
        kt_buffer_putc(cell, line->at[i]);
    }
    return false;
}

static kt_status take_cell(parser *p, kt_span *line, kt_buffer *cell, kt_error *err)
{
    kt_buffer_clear(cell);
    while (line->len && *line->at == ' ')
        *line = (kt_span){line->at + 1, line->len - 1};
    if (!line->len || *line->at != '"') {
        kt_span text = up_to_separator(p, line);
        kt_buffer_append(cell, text.at, text.len);
    } else if (!take_quoted(line, cell) || up_to_separator(p, line).len > 0) {
        return kt_fail(err, KT_EINVAL, "a quoted value must end with a quote and a separator");
    }
    kt_buffer_text(cell);
    return cell->failed ? kt_fail_nomem(err) : KT_OK;
}

static kt_status split(parser *p, kt_span line, kt_error *err)
{
    p->cell_count = 0;
    for (int i = 0; i < MAX_CELLS; i++) {
        kt_status rc = take_cell(p, &line, &p->cells[i], err);
        if (p->cells[i].len > 0)
            p->cell_count = i + 1;
        if (rc != KT_OK || line.len == 0)
            return rc;
        line = (kt_span){line.at + 1, line.len - 1};
    }
    return kt_fail(err, KT_EINVAL, "more than %d columns", MAX_CELLS);
}

static const char *value_of(parser *p, field which)
{
    int column = p->column[which];
    return column < p->cell_count ? kt_buffer_text(&p->cells[column]) : "";
}

static bool read_header(parser *p)
{
    for (field which = GROUP; which < FIELD_COUNT; which++) {
        int found = 0;
        p->column[which] = ABSENT;
        for (int i = 0; i < p->cell_count; i++) {
            kt_span name = kt_trim(kt_span_of(kt_buffer_text(&p->cells[i])));
            if (kt_span_is_nocase(name, field_names[which])) {
                p->column[which] = i;
                found++;
            }
        }
        if (found > 1 || (!found && which != GROUP))
            return false;
    }
    return true;
}

static kt_status choose_columns(parser *p, kt_error *err)
{
    p->width = p->cell_count;
    p->has_header = read_header(p);
    if (p->has_header)
        return KT_OK;
    if (p->width != FIELD_COUNT && p->width != FIELD_COUNT - 1)
        return kt_fail(err, KT_EINVAL,
                       "expected topic,partition,offset or group,topic,partition,offset, but "
                       "found %d value%s",
                       p->width, kt_plural(p->width));
    for (field which = GROUP; which < FIELD_COUNT; which++)
        p->column[which] = (int)which - (FIELD_COUNT - p->width);
    return KT_OK;
}

static kt_status read_number(parser *p, field which, int64_t max, int64_t *out, kt_error *err)
{
    const char *text = value_of(p, which);
    if (kt_parse_int(kt_trim(kt_span_of(text)), 0, max, out))
        return KT_OK;
    return kt_fail(err, KT_EINVAL,
                   "the %s is '%s'; expected a number from 0 to %" PRId64 ", in digits only",
                   field_names[which], KT_SHOW(text), max);
}

static kt_status add_row(parser *p, kt_reset_file *out, kt_error *err)
{
    if (p->cell_count > p->width || (p->cell_count < p->width && !p->has_header))
        return kt_fail(err, KT_EINVAL, "expected %d values as in the first row, but found %d",
                       p->width, p->cell_count);
    bool grouped = p->column[GROUP] != ABSENT;
    if (grouped && !*value_of(p, GROUP))
        return kt_fail(err, KT_EINVAL, "the group is empty");
    int64_t partition = 0, offset = 0;
    kt_status rc = kt_topic_name_check(value_of(p, TOPIC), err);
    if (rc == KT_OK)
        rc = read_number(p, PARTITION, INT32_MAX, &partition, err);
    if (rc == KT_OK)
        rc = read_number(p, OFFSET, INT64_MAX, &offset, err);
    if (rc != KT_OK)
        return rc;

    if (!kt_array_reserve(&out->rows, &out->capacity, out->count + 1, sizeof *out->rows))
        return kt_fail_nomem(err);
    kt_reset_row *row = &out->rows[out->count++];
    *row = (kt_reset_row){.group = grouped ? strdup(value_of(p, GROUP)) : NULL,
                          .topic = strdup(value_of(p, TOPIC)),
                          .partition = (int32_t)partition,
                          .offset = offset,
                          .line = p->line};
    return row->topic && (row->group || !grouped) ? KT_OK : kt_fail_nomem(err);
}

static kt_status read_line(parser *p, kt_reset_file *out, kt_error *err)
{
    kt_span line = kt_take_line(&p->rest);
    p->line++;
    if (line.len >= strlen(BOM) && memcmp(line.at, BOM, strlen(BOM)) == 0)
        line = (kt_span){line.at + strlen(BOM), line.len - strlen(BOM)};
    bool is_excel_hint = line.len == strlen("sep=;") && memcmp(line.at, "sep=", 4) == 0;
    if (is_excel_hint || kt_trim(line).len == 0)
        return KT_OK;
    kt_status rc = split(p, line, err);
    if (rc != KT_OK || p->cell_count == 0)
        return rc;
    if (p->width == 0) {
        rc = choose_columns(p, err);
        if (rc != KT_OK || p->has_header)
            return rc;
    }
    return add_row(p, out, err);
}

static int by_partition(const void *left, const void *right)
{
    const kt_reset_row *a = left, *b = right;
    int order = a->group && b->group ? strcmp(a->group, b->group) : 0;
    if (order == 0)
        order = strcmp(a->topic, b->topic);
    return order ? order : (a->partition > b->partition) - (a->partition < b->partition);
}

static kt_status sort_rows(kt_reset_file *file, const char *source, kt_error *err)
{
    if (file->count == 0)
        return kt_fail(err, KT_EINVAL, "%s holds no offsets", KT_SHOW(source));
    qsort(file->rows, file->count, sizeof *file->rows, by_partition);
    for (size_t i = 1; i < file->count; i++) {
        const kt_reset_row *a = &file->rows[i - 1], *b = &file->rows[i];
        if (by_partition(a, b) == 0)
            return kt_fail(err, KT_EINVAL, "%s: lines %zu and %zu both set %s-%" PRId32,
                           KT_SHOW(source), a->line, b->line, a->topic, a->partition);
    }
    return KT_OK;
}

static kt_status read_lines(kt_span text, const char *source, kt_reset_file *out, kt_error *err)
{
    parser p = {.rest = text};
    kt_status rc = KT_OK;
    while (rc == KT_OK && p.rest.len > 0)
        rc = read_line(&p, out, err);
    for (int i = 0; i < MAX_CELLS; i++)
        kt_buffer_free(&p.cells[i]);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "%s, line %zu", KT_SHOW(source), p.line);
    return sort_rows(out, source, err);
}

kt_status kt_reset_file_parse(kt_span data, const char *source, kt_reset_file *out, kt_error *err)
{
    kt_buffer text = {0};
    bool is_text = kt_text_decode(data, &text);
    kt_status rc;
    if (text.failed)
        rc = kt_fail_nomem(err);
    else if (!is_text)
        rc = kt_fail(err, KT_EINVAL, "%s is not text; save it as CSV", KT_SHOW(source));
    else
        rc = read_lines((kt_span){text.data, text.len}, source, out, err);
    kt_buffer_free(&text);
    return rc;
}

kt_status kt_reset_file_load(const char *path, kt_reset_file *out, kt_error *err)
{
    kt_buffer data = {0};
    kt_status rc = kt_file_read(path, KT_RESET_FILE_MAX_BYTES, &data, err);
    if (rc == KT_OK)
        rc = kt_reset_file_parse((kt_span){data.data, data.len}, path, out, err);
    kt_buffer_free(&data);
    return rc;
}

void kt_reset_file_clear(kt_reset_file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        free(file->rows[i].group);
        free(file->rows[i].topic);
    }
    free(file->rows);
    *file = (kt_reset_file){0};
}

static void append_group(kt_buffer *out, const char *group)
{
    bool plain = !strpbrk(group, SEPARATORS "\"\r\n") && !kt_starts_with(group, BOM) &&
                 kt_span_is(kt_trim(kt_span_of(group)), group);
    kt_buffer_puts(out, plain ? "" : "\"");
    for (const char *at = group; *at; at++) {
        if (*at == '"')
            kt_buffer_putc(out, '"');
        kt_buffer_putc(out, *at);
    }
    kt_buffer_puts(out, plain ? "," : "\",");
}

void kt_reset_file_append(kt_buffer *out, const char *group, const char *topic, int32_t partition,
                          int64_t offset)
{
    if (group)
        append_group(out, group);
    kt_buffer_printf(out, "%s,%" PRId32 ",%" PRId64 "\n", topic, partition, offset);
}
