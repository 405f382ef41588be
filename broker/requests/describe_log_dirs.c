/* DescribeLogDirs: the size of each partition, and the room left on the disk. */
#include "broker/data_folder.h"
#include "broker/partition/partition.h"
#include "broker/requests/handlers.h"
#include "broker/topics/catalog.h"
#include "protocol/message.h"

#include <sys/statvfs.h>

/* `indexes` is NULL for every partition. Like Kafka, it leaves out those that do not exist. */
static void describe_topic(kt_request *request, const kt_topic *topic, const int32_t *indexes,
                           size_t count, kt_describe_log_dirs_response_dir *dir)
{
    kt_describe_log_dirs_response_topic *result = NULL;
    for (size_t i = 0; i < count; i++) {
        int32_t index = indexes ? indexes[i] : (int32_t)i;
        if (index < 0 || index >= topic->partition_count)
            continue;
        result = result ? result : kt_items_add(request->arena, &dir->topics);
        kt_describe_log_dirs_response_partition *partition =
            result ? kt_items_add(request->arena, &result->partitions) : NULL;
        if (!partition)
            return;
        result->name = topic->name;
        partition->partition_index = index;
        partition->partition_size = kt_partition_size_bytes(topic->partitions[index]);
    }
}

static void describe_dir(kt_request *request, kt_describe_log_dirs_response_dir *dir)
{
    const kt_catalog *catalog = request->broker->catalog;
    const kt_describe_log_dirs_request *body = request->body;
    dir->log_dir = request->broker->folder.path;
    struct statvfs disk;
    if (statvfs(dir->log_dir, &disk) == 0) {
        dir->total_bytes = (int64_t)(disk.f_blocks * disk.f_frsize);
        dir->usable_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    }
    for (size_t i = 0; body->topics.is_null && i < kt_catalog_count(catalog); i++) {
        const kt_topic *topic = kt_catalog_at(catalog, i);
        describe_topic(request, topic, NULL, (size_t)topic->partition_count, dir);
    }
    for (size_t i = 0; i < body->topics.count; i++) {
        const kt_describe_log_dirs_request_topic *asked = &body->topics.items[i];
        const kt_topic *topic = kt_catalog_find(catalog, kt_span_of(asked->topic));
        if (topic)
            describe_topic(request, topic, asked->partitions.items, asked->partitions.count, dir);
    }
}

void kt_handle_describe_log_dirs(kt_request *request)
{
    kt_describe_log_dirs_response *response = request->response;
    if (kt_items_alloc(request->arena, &response->results, 1))
        describe_dir(request, &response->results.items[0]);
    kt_request_reply(request);
}
