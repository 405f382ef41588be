#include "producer/direct/excuse.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_CULPRITS = 64 /* further records get the batch's message */
};

typedef struct {
    int32_t index;
    kt_error error;
} culprit;

struct kt_excuse {
    kt_error error;
    size_t culprit_count;
    culprit culprits[];
};

static kt_excuse no_memory = {.error = {.code = KT_ENOMEM, .message = "out of memory"}};

/* The broker's text is not trusted to be printable. */
static void add_detail(kt_error *out, const kt_error *cause, const char *detail)
{
    *out = *cause;
    if (!detail || !*detail)
        return;
    kt_buffer text = {0};
    kt_append_printable(&text, detail, strnlen(detail, sizeof cause->message));
    if (!text.failed)
        kt_fail(out, cause->code, "%s: %.*s", cause->message, (int)text.len,
                (const char *)text.data);
    kt_buffer_free(&text);
}

kt_excuse *kt_excuse_new(const kt_error *cause, const kt_produce_response_partition *answer)
{
    size_t named = answer ? answer->record_errors.count : 0;
    size_t kept = named < MAX_CULPRITS ? named : MAX_CULPRITS;
    kt_excuse *excuse = malloc(sizeof *excuse + kept * sizeof(culprit));
    if (!excuse)
        return &no_memory;

    const char *detail = answer ? answer->error_message : NULL;
    excuse->culprit_count = kept;
    for (size_t i = 0; i < kept; i++) {
        const kt_produce_response_record_error *item = &answer->record_errors.items[i];
        const char *own = item->batch_index_error_message;
        excuse->culprits[i].index = item->batch_index;
        add_detail(&excuse->culprits[i].error, cause, own ? own : detail);
    }
    if (kept > 0 && kept == named)
        detail = "another record of the same batch was refused";
    add_detail(&excuse->error, cause, detail);
    return excuse;
}

void kt_excuse_free(kt_excuse *excuse)
{
    if (excuse != &no_memory)
        free(excuse);
}

const kt_error *kt_excuse_error(const kt_excuse *excuse)
{
    return &excuse->error;
}

const char *kt_excuse_message_of(void *context, int32_t index)
{
    const kt_excuse *excuse = context;
    for (size_t i = 0; i < excuse->culprit_count; i++)
        if (excuse->culprits[i].index == index)
            return excuse->culprits[i].error.message;
    return NULL;
}
