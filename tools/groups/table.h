/* Space-padded tables, as kafka-consumer-groups.sh prints them. */
#pragma once

#include "base/buffer.h"

enum {
    KT_TABLE_MAX_COLUMNS = 12
};

typedef struct {
    const char *title; /* NULL ends a list */
    size_t width;      /* the least; 0 leaves the column unpadded */
    bool grows;        /* to its longest cell */
} kt_column;

/* Starts as {.columns = ...}. Cells are added row by row; a failed allocation is remembered. */
typedef struct {
    const kt_column *columns;
    kt_buffer cells; /* each ends with NUL */
} kt_table;

void kt_table_text(kt_table *table, const char *text); /* escaped; "-" for NULL or "" */
void kt_table_blank(kt_table *table);
void kt_table_number(kt_table *table, int64_t number);
void kt_table_offset(kt_table *table, int64_t offset); /* "-" if negative */

/* Writes the titles and rows to stdout, and frees the cells. */
kt_status kt_table_print(kt_table *table, kt_error *err);
