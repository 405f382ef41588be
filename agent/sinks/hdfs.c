/* The hdfs sink's properties and their check. hdfs/writer.c runs it. */
#include "agent/sinks/hdfs/location.h"
#include "agent/sinks/hdfs/path.h"
#include "agent/sinks/hdfs/writer.h"
#include "base/error.h"

#include <string.h>

#define AT(member) .offset = offsetof(kt_hdfs_conf, member)

static const kt_prop props[] = {
    {.name = "hdfs.path",
     .type = KT_PROP_STRING,
     .required = true,
     AT(path),
     .help = "The folder, with escapes; see [the hdfs sink](agent-hdfs.md)."},
    {.name = "hdfs.filePrefix",
     .type = KT_PROP_STRING,
     .fallback = "FlumeData",
     AT(prefix),
     .help = "The start of each file's name, with escapes."},
    {.name = "hdfs.fileSuffix",
     .type = KT_PROP_STRING,
     AT(suffix),
     .help = "The end of each name, dot included; by default the codec's extension."},
    {.name = "hdfs.inUsePrefix",
     .type = KT_PROP_STRING,
     AT(in_use_prefix),
     .help = "Before the name of a file that is being written."},
    {.name = "hdfs.inUseSuffix",
     .type = KT_PROP_STRING,
     .fallback = ".tmp",
     AT(in_use_suffix),
     .help = "After the name of a file that is being written."},
    {.name = "hdfs.emptyInUseSuffix",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(empty_in_use_suffix),
     .help = "Whether to leave that suffix out."},
    {.name = "hdfs.rollInterval",
     .type = KT_PROP_INT,
     .fallback = "30",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(roll_interval_s),
     .help = "Seconds from a file's first event until it is closed; 0 for no limit."},
    {.name = "hdfs.rollSize",
     .type = KT_PROP_INT,
     .fallback = "1024",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(roll_size),
     .help = "Bytes of bodies, before compression, that close a file; 0 for no limit."},
    {.name = "hdfs.rollCount",
     .type = KT_PROP_INT,
     .fallback = "10",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(roll_count),
     .help = "Events that close a file; 0 for no limit."},
    {.name = "hdfs.idleTimeout",
     .type = KT_PROP_INT,
     .fallback = "0",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(idle_timeout_s),
     .help = "Seconds without an event that close a file; 0 for no limit."},
    {.name = "hdfs.batchSize",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     AT(batch_size),
     .help = "Events in one take."},
    {.name = "hdfs.maxOpenFiles",
     .type = KT_PROP_INT,
     .fallback = "5000",
     .max = INT32_MAX,
     AT(max_open_files),
     .help = "Beyond this many files, the least recently used is closed."},
    {.name = "hdfs.fileType",
     .type = KT_PROP_ENUM,
     .choices = kt_hdfs_file_types,
     .fallback = "SequenceFile",
     AT(format.file_type),
     .help = "See [file formats](agent-file-formats.md)."},
    {.name = "hdfs.codeC",
     .type = KT_PROP_STRING,
     AT(format.codec),
     .help = "The compression of a CompressedStream or SequenceFile."},
    {.name = "hdfs.writeFormat",
     .type = KT_PROP_STRING,
     .fallback = "Writable",
     AT(format.write_format),
     .help = "`Writable` or `Text`: the type of a SequenceFile's values."},
    KT_SERIALIZER_PROPS("serializer", offsetof(kt_hdfs_conf, format.serializer)),
    {.name = "hdfs.round",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(round),
     .help = "Whether the time in escapes other than `%t` is rounded down."},
    {.name = "hdfs.roundValue",
     .type = KT_PROP_INT,
     .fallback = "1",
     .min = INT32_MIN,
     .max = INT32_MAX,
     AT(round_value),
     .help = "To a multiple of this many units."},
    {.name = "hdfs.roundUnit",
     .type = KT_PROP_STRING,
     .fallback = "second",
     AT(round_unit),
     .help = "`second`, `minute` or `hour`."},
    {.name = "hdfs.timeZone",
     .type = KT_PROP_STRING,
     AT(time_zone),
     .help = "Of the escapes, such as `Asia/Shanghai` or `GMT+8`; by default this host's."},
    {.name = "hdfs.useLocalTimeStamp",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(use_local_time),
     .help = "Whether escapes use this host's clock, not the `timestamp` header."},
    {.name = "hdfs.callTimeout",
     .type = KT_PROP_INT,
     .fallback = "30000",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(call_timeout_ms),
     .help = "Milliseconds for one operation on HDFS; 0 for no limit."},
    {.name = "hdfs.closeTries",
     .type = KT_PROP_INT,
     .fallback = "0",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(close_tries),
     .help = "How often to try renaming a closed file; 0 for no limit."},
    {.name = "hdfs.retryInterval",
     .type = KT_PROP_INT,
     .fallback = "180",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(retry_interval_s),
     .help = "Seconds between those tries, or the most if they have no limit; 0 tries once."},
    {.name = "hdfs.proxyUser",
     .type = KT_PROP_STRING,
     AT(proxy_user),
     .help = "The HDFS user on whose behalf to write."},
    {.name = "hdfs.kerberosPrincipal",
     .type = KT_PROP_STRING,
     AT(kerberos_principal),
     .help = "Refused: Kerberos is not supported."},
    {.name = "hdfs.kerberosKeytab",
     .type = KT_PROP_STRING,
     AT(kerberos_keytab),
     .help = "Refused likewise."},
    {.name = "hdfs.minBlockReplicas",
     .type = KT_PROP_UNUSED,
     .help = "A file is never closed for having too few replicas; HDFS restores them."},
    {.name = "hdfs.threadsPoolSize",
     .type = KT_PROP_UNUSED,
     .help = "The sink's own thread makes every call."},
    {.name = "hdfs.rollTimerPoolSize",
     .type = KT_PROP_UNUSED,
     .help = "The sink's own thread closes files."},
    {.name = "hdfs.useRawLocalFileSystem",
     .type = KT_PROP_UNUSED,
     .help = "Local files never get a .crc file beside them."},
    {.name = "kt.webhdfs",
     .type = KT_PROP_STRING,
     AT(webhdfs),
     .help = "The name nodes' `http://host:port` or `https://host:port`, separated by commas."},
    {.name = "kt.hadoopConfDir",
     .type = KT_PROP_STRING,
     AT(hadoop_conf),
     .help = "The folder of core-site.xml and hdfs-site.xml, if not a usual one."},
    {.name = "kt.user",
     .type = KT_PROP_STRING,
     AT(user),
     .help = "The HDFS user; by default `$HADOOP_USER_NAME`, or else the agent's."},
    {.name = "kt.caFile",
     .type = KT_PROP_STRING,
     AT(ca_file),
     .help = "PEM certificates to trust for HTTPS, instead of the system's."},
    {.name = "kt.replication",
     .type = KT_PROP_INT,
     .fallback = "0",
     .max = INT16_MAX,
     AT(replication),
     .help = "Replicas of each file; 0 for the cluster's default."},
    {.name = "kt.journalDir",
     .type = KT_PROP_STRING,
     AT(journal_folder),
     .help = "Where unfinished files are recorded; by default `~/.flume/hdfs`."},
    {0},
};

static void check_escapes(kt_review *review, const char *property, const char *pattern)
{
    kt_buffer outline = {0};
    kt_error err;
    if (kt_escapes_outline(pattern, 'x', &outline, &err) != KT_OK)
        kt_review_fault(review, property, "%s", err.message);
    kt_buffer_free(&outline);
}

static void check_location(kt_review *review, const kt_hdfs_conf *conf)
{
    kt_hdfs_location location;
    kt_error err;
    if (kt_hdfs_locate(conf, &location, &err) != KT_OK)
        kt_review_fault(review, "hdfs.path", "%s", err.message);
    else if (conf->ca_file && !strcasestr(location.addresses.data, "https://"))
        kt_review_fault(review, "kt.caFile", "the sink does not use HTTPS; use swebhdfs://");
    else if (conf->proxy_user && location.addresses.len == 0)
        kt_review_fault(review, "hdfs.proxyUser", "local files belong to the agent's own user");
    else if (location.doubt.len > 0)
        kt_review_warn(review, "hdfs.path", "%s", location.doubt.data);
    kt_hdfs_location_free(&location);
}

static void check_calendar(kt_review *review, const kt_hdfs_conf *conf)
{
    int64_t unit = kt_hdfs_round_unit(conf);
    int most = unit == 3600 ? 24 : 60;
    if (conf->round && unit == 0)
        kt_review_warn(review, "hdfs.roundUnit",
                       "%s is not second, minute or hour, so nothing is rounded, as in Flume",
                       KT_SHOW(conf->round_unit));
    if (conf->round && (conf->round_value < 1 || conf->round_value > most))
        kt_review_fault(review, "hdfs.roundValue", "must be from 1 to %d", most);

    kt_time_zone *zone = NULL;
    kt_error err;
    kt_status rc = conf->time_zone ? kt_time_zone_open(conf->time_zone, &zone, &err) : KT_OK;
    if (rc == KT_ENOTFOUND)
        kt_review_warn(review, "hdfs.timeZone",
                       "%s, so GMT is used, as in Flume; write Asia/Shanghai or GMT+8, for example",
                       err.message);
    else if (rc != KT_OK)
        kt_review_fault(review, "hdfs.timeZone", "%s", err.message);
    kt_time_zone_close(zone);
}

static void check_names(kt_review *review, const kt_hdfs_conf *conf)
{
    const size_t most = KT_HDFS_NAME_MAX - KT_HDFS_NUMBER_MAX - KT_HDFS_PREFIX_MIN;
    check_escapes(review, "hdfs.path", conf->path);
    check_escapes(review, "hdfs.filePrefix", conf->prefix);
    if (kt_hdfs_affix_len(conf) > most)
        kt_review_fault(review, "hdfs.fileSuffix",
                        "with the in-use prefix and suffix it is longer than %zu bytes", most);
    if (conf->empty_in_use_suffix && kt_review_given(review, "hdfs.inUseSuffix"))
        kt_review_warn(review, "hdfs.inUseSuffix", "ignored, as hdfs.emptyInUseSuffix is set");
}

static void hdfs_check(kt_review *review, void *values)
{
    kt_hdfs_conf *conf = values;
    kt_review_batch_size(review, "hdfs.batchSize", conf->batch_size);
    kt_hdfs_format_check(review, &conf->format);
    if (conf->kerberos_principal || conf->kerberos_keytab)
        kt_review_fault(review,
                        conf->kerberos_principal ? "hdfs.kerberosPrincipal" : "hdfs.kerberosKeytab",
                        "Kerberos is not supported; send to a Flume agent through an avro sink");
    check_location(review, conf);
    check_calendar(review, conf);
    check_names(review, conf);
}

static void hdfs_describe(const void *values, kt_buffer *out)
{
    const kt_hdfs_conf *conf = values;
    kt_hdfs_location location;
    kt_buffer_puts(out, conf->path);
    if (kt_hdfs_locate(conf, &location, NULL) == KT_OK && location.addresses.len > 0)
        kt_buffer_printf(out, " at %s", location.addresses.data);
    kt_hdfs_location_free(&location);
}

const kt_sink_type kt_sink_hdfs = {
    .component =
        {
            .alias = "hdfs",
            .java_class = "org.apache.flume.sink.hdfs.HDFSEventSink",
            .summary = "Writes events to files in HDFS or on this machine, in folders named after "
                       "their time and headers.",
            .props = props,
            .conf_size = sizeof(kt_hdfs_conf),
            .check = hdfs_check,
            .describe = hdfs_describe,
        },
    .open = kt_hdfs_writer_open,
    .process = kt_hdfs_writer_process,
    .tend = kt_hdfs_writer_tend,
    .close = kt_hdfs_writer_close,
};
