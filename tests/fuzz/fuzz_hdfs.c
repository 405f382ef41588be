/* What the hdfs sink reads: headers for a path, a journal, a zone file and Hadoop's XML. */
#include "agent/sinks/hdfs/journal.h"
#include "agent/sinks/hdfs/path.h"
#include "agent/sinks/hdfs/site.h"

#include <stdlib.h>
#include <string.h>

static void place(kt_span input, const kt_time_zone *zone)
{
    kt_hdfs_path_rules rules = {
        .folder = "%{a}/%Y%z", .prefix = "%{a}", .remote = true, .calendar = {zone, 3600, 5}};
    kt_event_header headers[] = {{kt_span_of("a"), input}, {kt_span_of("timestamp"), input}};
    kt_hdfs_paths paths;
    if (kt_hdfs_paths_init(&paths, &rules, NULL) != KT_OK ||
        !kt_hdfs_paths_place(&paths, &(kt_event){input, headers, 2}, INT64_C(4118083200000)))
        abort();
    const char *key = paths.key.data;
    if (strlen(key) != paths.key.len || paths.key.len > 3000 || *key == '/' ||
        kt_starts_with(key, "../") || strstr(key, "/../") || strchr(key, ':') ||
        !kt_utf8_valid(key, paths.key.len))
        abort();
    kt_hdfs_paths_free(&paths);
}

static bool visit(void *context, const kt_hdfs_note *note)
{
    (void)context;
    if (note->size < KT_HDFS_FINISHED)
        abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_span input = {(const char *)data, size};
    kt_time_zone *zone;
    (void)kt_time_zone_parse(input, &zone, NULL);
    place(input, zone);
    kt_time_zone_close(zone);

    (void)kt_hdfs_journal_parse(input, visit, NULL, NULL);

    kt_hadoop_site site = {0};
    kt_buffer value = {0};
    (void)kt_hadoop_site_parse(&site, input, NULL);
    (void)kt_hadoop_site_get(&site, "a", &value);
    kt_buffer_free(&value);
    kt_hadoop_site_free(&site);
    return 0;
}
