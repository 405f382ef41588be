#include "agent/catalog.h"

/* clang-format off */
extern const kt_source_type kt_source_avro;
extern const kt_source_type kt_source_exec;
extern const kt_source_type kt_source_http;
extern const kt_source_type kt_source_kafka;
extern const kt_source_type kt_source_netcat;
extern const kt_source_type kt_source_seq;
extern const kt_source_type kt_source_spooldir;
extern const kt_source_type kt_source_syslogtcp;
extern const kt_source_type kt_source_syslogudp;
extern const kt_source_type kt_source_taildir;

const kt_source_type *const kt_source_types[] = {
    &kt_source_avro,
    &kt_source_exec,
    &kt_source_http,
    &kt_source_kafka,
    &kt_source_netcat,
    &kt_source_seq,
    &kt_source_spooldir,
    &kt_source_syslogtcp,
    &kt_source_syslogudp,
    &kt_source_taildir,
    NULL,
};

extern const kt_interceptor_type kt_interceptor_host;
extern const kt_interceptor_type kt_interceptor_regex_extractor;
extern const kt_interceptor_type kt_interceptor_regex_filter;
extern const kt_interceptor_type kt_interceptor_remove_header;
extern const kt_interceptor_type kt_interceptor_search_replace;
extern const kt_interceptor_type kt_interceptor_shared_object;
extern const kt_interceptor_type kt_interceptor_static;
extern const kt_interceptor_type kt_interceptor_timestamp;
extern const kt_interceptor_type kt_interceptor_uuid;

const kt_interceptor_type *const kt_interceptor_types[] = {
    &kt_interceptor_host,
    &kt_interceptor_regex_extractor,
    &kt_interceptor_regex_filter,
    &kt_interceptor_remove_header,
    &kt_interceptor_search_replace,
    &kt_interceptor_shared_object,
    &kt_interceptor_static,
    &kt_interceptor_timestamp,
    &kt_interceptor_uuid,
    NULL,
};

extern const kt_channel_type kt_channel_file;
extern const kt_channel_type kt_channel_kafka;
extern const kt_channel_type kt_channel_memory;

const kt_channel_type *const kt_channel_types[] = {
    &kt_channel_file,
    &kt_channel_kafka,
    &kt_channel_memory,
    NULL,
};

extern const kt_sink_type kt_sink_avro;
extern const kt_sink_type kt_sink_file_roll;
extern const kt_sink_type kt_sink_hdfs;
extern const kt_sink_type kt_sink_kafka;
extern const kt_sink_type kt_sink_logger;
extern const kt_sink_type kt_sink_null;

const kt_sink_type *const kt_sink_types[] = {
    &kt_sink_avro,
    &kt_sink_file_roll,
    &kt_sink_hdfs,
    &kt_sink_kafka,
    &kt_sink_logger,
    &kt_sink_null,
    NULL,
};
/* clang-format on */
