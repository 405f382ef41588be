#include "broker/topics/catalog_file.h"

#include "base/error.h"
#include "base/topology.h"
#include "broker/random_id.h"
#include "storage/state_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPARE_STEP_BYTES = 64 << 10
};

static const kt_state_format format = {"KTTC", 1, "topic catalog"};

void kt_catalog_line_write(kt_buffer *text, const kt_topic *topic, bool deleted)
{
    char id[KT_ID_CHARS + 1];
    kt_id_format(topic->id, id);
    kt_buffer_printf(text, "%s %s %s %d %s\n", deleted ? "deleted" : "topic", topic->name, id,
                     topic->partition_count, deleted ? "" : topic->overrides);
}

static bool is_topic_name(kt_span name)
{
    char text[NAME_MAX + 1];
    snprintf(text, sizeof text, "%.*s", KT_SPAN_ARGS(name));
    return strlen(text) == name.len && kt_topic_name_check(text, NULL) == KT_OK;
}

kt_status kt_catalog_line_parse(kt_span text, kt_catalog_line *line, kt_error *err)
{
    kt_span rest = text;
    kt_span kind;
    kt_span id;
    kt_span count;
    int64_t partitions;
    if (!kt_list_next(&rest, ' ', &kind) ||
        !(kt_span_is(kind, "topic") || kt_span_is(kind, "deleted")) ||
        !kt_list_next(&rest, ' ', &line->name) || !is_topic_name(line->name) ||
        !kt_list_next(&rest, ' ', &id) || !kt_id_parse(id.at, id.len, line->id) ||
        !kt_list_next(&rest, ' ', &count) ||
        !kt_parse_int(count, 1, KT_TOPIC_MAX_PARTITIONS, &partitions))
        return kt_fail(err, KT_ECORRUPT, "'%s' does not describe a topic", kt_show(text).text);
    line->deleted = kt_span_is(kind, "deleted");
    line->partition_count = (int32_t)partitions;
    line->overrides = rest;
    return KT_OK;
}

/* Starting empty beside partitions would pass their records over in silence. */
static kt_status check_no_partitions(kt_fs *fs, const char *folder, kt_error *err)
{
    kt_buffer names = {0};
    int code = kt_fs_names(fs, folder, &names);
    kt_status status = code < 0 ? kt_fail_errno(err, -code, "cannot list %s", folder) : KT_OK;
    for (size_t at = 0; status == KT_OK && at < names.len; at += strlen(names.data + at) + 1) {
        const char *dash = strrchr(names.data + at, '-');
        int64_t index;
        if (dash && kt_parse_int(kt_span_of(dash + 1), 0, INT32_MAX, &index))
            status =
                kt_fail(err, KT_ECORRUPT,
                        "%s holds %s, which looks like a partition, but has no " KT_CATALOG_FILE
                        "; restore that file, or set log.dirs to an empty folder",
                        folder, KT_SHOW(names.data + at));
    }
    kt_buffer_free(&names);
    return status;
}

kt_status kt_catalog_file_read(kt_fs *fs, const char *folder, kt_buffer *text, kt_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" KT_CATALOG_FILE, folder);
    uint32_t version;
    kt_status status = kt_state_read(fs, path, &format, text, &version, err);
    return status == KT_OK && !version ? check_no_partitions(fs, folder, err) : status;
}

/*
 * Holds disk space for the next write, since deleting a topic or shortening its retention is how a
 * full disk is mended. Failing to costs only that.
 */
static void keep_spare(kt_fs *fs, const char *path, size_t catalog_len)
{
    size_t wanted = (catalog_len / SPARE_STEP_BYTES + 2) * SPARE_STEP_BYTES;
    int64_t size;
    int64_t modified_ms;
    if (fs->stat(fs, path, &size, &modified_ms) == 0 && (size_t)size >= wanted)
        return;
    void *zeros = calloc(1, wanted);
    int fd = zeros ? fs->open(fs, path, O_RDWR | O_CREAT) : -1;
    if (fd >= 0) {
        (void)kt_fs_write_all(fs, fd, zeros, wanted, 0);
        fs->close(fs, fd);
    }
    free(zeros);
}

kt_status kt_catalog_file_write(kt_fs *fs, const char *folder, const kt_buffer *text,
                                const kt_buffer *before, kt_error *err)
{
    char path[PATH_MAX];
    char spare[PATH_MAX];
    snprintf(path, sizeof path, "%s/" KT_CATALOG_FILE, folder);
    snprintf(spare, sizeof spare, "%s/" KT_CATALOG_FILE ".spare", folder);

    kt_status status = kt_state_write(fs, path, &format, text->data, text->len, err);
    if (status != KT_OK && fs->remove(fs, spare) == 0)
        status = kt_state_write(fs, path, &format, text->data, text->len, err);
    if (status != KT_OK)
        (void)kt_state_write(fs, path, &format, before->data, before->len, NULL);
    keep_spare(fs, spare, text->len);
    return status;
}
