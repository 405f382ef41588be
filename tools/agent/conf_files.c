#include "tools/agent/conf_files.h"

#include "base/error.h"
#include "base/file.h"
#include "base/properties.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

kt_status kt_conf_files_read(const kt_agent_flags *flags, kt_conf_files *files, kt_error *err)
{
    kt_conf_files_free(files);
    if (!(files->texts = calloc(flags->files.count, sizeof *files->texts)))
        return kt_fail_nomem(err);
    files->count = flags->files.count;
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < files->count; i++)
        rc = kt_file_read(flags->files.items[i], KT_PROPERTIES_MAX_BYTES, &files->texts[i], err);
    if (rc != KT_OK)
        kt_conf_files_free(files);
    return rc;
}

const char *kt_conf_files_stream(const kt_agent_flags *flags)
{
    for (size_t i = 0; i < flags->files.count; i++) {
        struct stat status;
        if (stat(flags->files.items[i], &status) == 0 && !S_ISREG(status.st_mode))
            return flags->files.items[i];
    }
    return NULL;
}

bool kt_conf_files_equal(const kt_conf_files *a, const kt_conf_files *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        const kt_buffer *x = &a->texts[i], *y = &b->texts[i];
        equal = x->len == y->len && (x->len == 0 || memcmp(x->data, y->data, x->len) == 0);
    }
    return equal;
}

kt_status kt_conf_files_load(const kt_conf_files *files, const kt_agent_flags *flags, kt_flow **out,
                             kt_error *err)
{
    *out = NULL;
    kt_span *texts = calloc(files->count + 1, sizeof *texts);
    if (!texts)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < files->count; i++)
        texts[i] = (kt_span){files->texts[i].data, files->texts[i].len};
    kt_flow_request request = {
        .agent = flags->name,
        .files = flags->files.items,
        .file_count = files->count,
        .texts = texts,
        .definitions = flags->definitions.items,
        .definition_count = flags->definitions.count,
        .lenient = flags->lenient,
    };
    kt_status rc = kt_flow_load(&request, out, err);
    free(texts);
    return rc;
}

void kt_conf_files_free(kt_conf_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        kt_buffer_free(&files->texts[i]);
    free(files->texts);
    *files = (kt_conf_files){0};
}
