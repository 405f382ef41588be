/* For a Java class that kt-agent cannot run, the nearest thing that it has. */
#include "agent/config/sketch.h"
#include "base/error.h"

#include <string.h>

#define KAFKA_SOURCE "org.apache.flume.source.kafka.KafkaSource"
#define KAFKA_SINK "org.apache.flume.sink.kafka.KafkaSink"
#define BY_WAY_OF_KAFKA KAFKA_SINK ", with a connector that reads the topic"

typedef struct {
    kt_part_kind kind;
    const char *word;  /* within a class's own name, in any case; the first row to match wins */
    const char *alias; /* of a type that only Flume has, or NULL */
    const char *nearest;
} stand_in;

static const stand_in stand_ins[] = {
    {KT_PART_CHANNEL, "jdbc", "jdbc", "file"},
    {KT_PART_CHANNEL, "spillable", "spillablememory", "file"},
    {KT_PART_CHANNEL, "kafka", NULL, "org.apache.flume.channel.kafka.KafkaChannel"},
    {KT_PART_CHANNEL, "memory", NULL, "memory"},
    {KT_PART_CHANNEL, "", NULL, "file"},

    {KT_PART_SOURCE, "thrift", "thrift", "avro"},
    {KT_PART_SOURCE, "jms", "jms", KAFKA_SOURCE ", with a connector that fills the topic"},
    {KT_PART_SOURCE, "multiport", "multiport_syslogtcp", "syslogtcp, one for each port"},
    {KT_PART_SOURCE, "udp", "netcatudp", "syslogudp"},
    {KT_PART_SOURCE, "syslog", NULL, "syslogtcp"},
    {KT_PART_SOURCE, "kafka", NULL, KAFKA_SOURCE},
    {KT_PART_SOURCE, "tail", NULL, "taildir"},
    {KT_PART_SOURCE, "spool", NULL, "spooldir"},
    {KT_PART_SOURCE, "http", NULL, "http"},
    {KT_PART_SOURCE, "avro", NULL, "avro"},
    {KT_PART_SOURCE, "scribe", NULL, "avro"},
    {KT_PART_SOURCE, "stress", NULL, "seq"},
    {KT_PART_SOURCE, "", NULL, "exec, with a program that prints the events"},

    {KT_PART_SINK, "hive", "hive", "hdfs, into the folder of an external table"},
    {KT_PART_SINK, "asynchbase", "asynchbase", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "hbase2", "hbase2", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "hbase", "hbase", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "elastic", "elasticsearch", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "solr", "morphline_solr", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "http", "http", BY_WAY_OF_KAFKA},
    {KT_PART_SINK, "ircsink", "irc", "logger"},
    {KT_PART_SINK, "thrift", "thrift", "avro"},
    {KT_PART_SINK, "kafka", NULL, KAFKA_SINK},
    {KT_PART_SINK, "hdfs", NULL, "hdfs"},
    {KT_PART_SINK, "dataset", NULL, "hdfs"},
    {KT_PART_SINK, "file", NULL, "file_roll"},
    {KT_PART_SINK, "", NULL, "avro, to a Flume agent that runs the class"},

    {KT_PART_GROUP, "failover", NULL, "failover"},
    {KT_PART_GROUP, "", NULL, "load_balance, whose processor.selector may be a shared object"},

    {KT_PART_INTERCEPTOR, "morphline", NULL, "regex_extractor and search_replace"},
    {KT_PART_INTERCEPTOR, "uuid", NULL,
     "org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder"},
    {KT_PART_INTERCEPTOR, "time", NULL,
     "timestamp, or regex_extractor for a time that is in the body"},
    {KT_PART_INTERCEPTOR, "host", NULL, "host"},
    {KT_PART_INTERCEPTOR, "static", NULL, "static"},
    {KT_PART_INTERCEPTOR, "remove", NULL, "remove_header"},
    {KT_PART_INTERCEPTOR, "filter", NULL, "regex_filter"},
    {KT_PART_INTERCEPTOR, "etl", NULL, "regex_filter"},
    {KT_PART_INTERCEPTOR, "replace", NULL, "search_replace"},
    {KT_PART_INTERCEPTOR, "mask", NULL, "search_replace"},
    {KT_PART_INTERCEPTOR, "", NULL, "regex_extractor, which sets headers from the body"},

    {KT_PART_SELECTOR, "balanc", "load_balancing", "one channel with a load_balance sink group"},
    {KT_PART_SELECTOR, "replicat", NULL, "replicating"},
    {KT_PART_SELECTOR, "", NULL, "multiplexing, on a header that an interceptor sets"},
};

const char *kt_stand_in_for(kt_part_kind kind, const char *type)
{
    const char *dot = strrchr(type, '.');
    for (const stand_in *row = stand_ins; row < stand_ins + KT_COUNT(stand_ins); row++) {
        if (row->kind != kind)
            continue;
        if (dot ? strcasestr(dot + 1, row->word) != NULL
                : row->alias && kt_span_is_nocase(kt_span_of(type), row->alias))
            return row->nearest;
    }
    return NULL;
}
