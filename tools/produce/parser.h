/* How a line becomes a record. Each input format implements this; one thread uses it. */
#pragma once

#include "tools/produce/block.h"

/* A header takes far more memory than its text, so the size of a line is no bound on them. */
enum {
    KT_MAX_LINE_HEADERS = 10000
};

typedef struct kt_parser kt_parser;

struct kt_parser {
    /*
     * Fills in what the line gives of `record`, which may then point into the line or into memory
     * from kt_block_alloc(block). The line is left as it is, in case it has to be saved.
     */
    kt_status (*parse)(kt_parser *parser, kt_bytes line, kt_block *block, kt_record *record,
                       kt_error *err);
    void (*free)(kt_parser *parser);
};
