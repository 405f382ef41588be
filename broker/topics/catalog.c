/* Topics, and loading the catalog from its file. */
#include "base/error.h"
#include "broker/data_folder.h"
#include "broker/partition/partition.h"
#include "broker/settings.h"
#include "broker/topics/catalog_file.h"
#include "broker/topics/catalog_private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kt_topic *kt_topic_new(kt_span name, const uint8_t id[KT_TOPIC_ID_BYTES], kt_span overrides)
{
    kt_topic *topic = calloc(1, sizeof *topic);
    if (!topic)
        return NULL;
    memcpy(topic->id, id, KT_TOPIC_ID_BYTES);
    topic->name = kt_span_dup(name);
    topic->overrides = kt_span_dup(overrides);
    if (topic->name && topic->overrides)
        return topic;
    kt_topic_free(topic);
    return NULL;
}

void kt_topic_free(kt_topic *topic)
{
    if (!topic)
        return;
    free(topic->name);
    free(topic->overrides);
    free(topic->line);
    free(topic->partitions);
    free(topic);
}

kt_status kt_topic_grow(kt_catalog *catalog, kt_topic *topic, int32_t count, kt_error *err)
{
    kt_partition **partitions =
        reallocarray(topic->partitions, (size_t)count, sizeof(kt_partition *));
    if (!partitions)
        return kt_fail_nomem(err);
    topic->partitions = partitions;
    while (topic->partition_count < count) {
        int32_t index = topic->partition_count;
        kt_status status = kt_partition_open(catalog->broker->partitions, topic->name, index,
                                             &topic->settings, &partitions[index], err);
        if (status != KT_OK)
            return status;
        topic->partition_count++;
        catalog->partition_total++;
    }
    return KT_OK;
}

void kt_catalog_partition_path(const kt_catalog *catalog, kt_span topic, int32_t index,
                               char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%.*s-%d", catalog->folder, KT_SPAN_ARGS(topic), index);
}

/* Finishes a deletion that a crash may have cut short. */
static void remove_folders(kt_catalog *catalog, const kt_catalog_line *line)
{
    for (int32_t i = 0; i < line->partition_count; i++) {
        char path[PATH_MAX];
        kt_catalog_partition_path(catalog, line->name, i, path);
        kt_error why;
        if (kt_fs_remove_dir(catalog->fs, path, &why) != KT_OK)
            kt_log(catalog->broker->logger, KT_LOG_WARNING, "a deleted topic's files remain: %s",
                   why.message);
    }
    catalog->folders_moved = true;
}

static kt_status load_topic(kt_catalog *catalog, const kt_catalog_line *line, kt_error *err)
{
    kt_topic *topic = kt_catalog_reserve(catalog, catalog->arrival_count + 1)
                          ? kt_topic_new(line->name, line->id, line->overrides)
                          : NULL;
    if (!topic)
        return kt_fail_nomem(err);
    catalog->arrivals[catalog->arrival_count++] = topic;

    kt_overrides overrides;
    kt_status status = kt_overrides_parse(line->overrides, &overrides, err);
    if (status == KT_OK)
        status = kt_overrides_resolve(&overrides, &catalog->broker->settings->topic_defaults,
                                      &topic->settings, err);
    if (status == KT_OK)
        status = kt_topic_grow(catalog, topic, line->partition_count, err);
    return status == KT_OK ? KT_OK : kt_wrap(err, status, "topic %s", topic->name);
}

static kt_status load(kt_catalog *catalog, kt_error *err)
{
    kt_status status = kt_catalog_file_read(catalog->fs, catalog->folder, &catalog->text, err);
    kt_span rest = {catalog->text.len ? catalog->text.data : "", catalog->text.len};
    for (kt_span text; status == KT_OK && kt_list_next(&rest, '\n', &text);) {
        kt_catalog_line line;
        status = kt_catalog_line_parse(text, &line, err);
        if (status != KT_OK)
            return kt_wrap(err, status, "%s/" KT_CATALOG_FILE, catalog->folder);
        if (line.deleted)
            remove_folders(catalog, &line);
        else
            status = load_topic(catalog, &line, err);
    }
    return status;
}

kt_status kt_catalog_open(kt_broker *broker, kt_catalog **out, kt_error *err)
{
    *out = NULL;
    kt_catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog)
        return kt_fail_nomem(err);
    catalog->broker = broker;
    catalog->fs = kt_fs_system();
    catalog->folder = broker->folder.path;
    TAILQ_INIT(&catalog->waiting);

    kt_status status = load(catalog, err);
    kt_catalog_admit(catalog);
    if (status == KT_OK)
        *out = catalog;
    else
        kt_catalog_close(catalog);
    return status;
}

void kt_catalog_close(kt_catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++)
        kt_topic_free(catalog->by_name[i]);
    free(catalog->by_name);
    free(catalog->by_id);
    free(catalog->arrivals);
    free(catalog->edits);
    kt_buffer_free(&catalog->text);
    kt_buffer_free(&catalog->next_text);
    free(catalog);
}
