#include "tools/size/request.h"
#include "tools/size/trial.h"

#define AT(member) .offset = offsetof(kt_size_request, member)
#define TEXT(member, shown) .type = KT_OPTION_TEXT, AT(member), .value_name = (shown)
#define NUMBER(member, least, most) .type = KT_OPTION_INT, AT(member), .min = (least), .max = (most)

static const kt_option rates[] = {
    {.name = "target",
     TEXT(typed.target, "RATE"),
     .required = true,
     .help = "What the topic must carry at its peak: 200MB/s, or in records 500k/s."},
    {.name = "producer-rate",
     TEXT(typed.producer_rate, "RATE"),
     .help = "Tp, what can be written to one partition, if you know it."},
    {.name = "consumer-rate",
     TEXT(typed.consumer_rate, "RATE"),
     .help = "Tc, what one of your consumers gets through."},
    {.name = "processing-time",
     TEXT(typed.processing_time, "DURATION"),
     .help = "Instead of --consumer-rate: how long a consumer spends on a record, such as 2ms."},
    {.name = "record-size",
     TEXT(typed.record_size, "SIZE"),
     .help = "The mean size of a record. Measuring uses 1000 bytes unless told."},
    {0},
};

static const kt_option planning[] = {
    {.name = "headroom",
     NUMBER(headroom_percent, 0, 1000),
     .value_name = "PERCENT",
     .fallback = "25",
     .help = "Room to leave above the target, for growth and for catching up."},
    {.name = "consumers",
     NUMBER(consumers, 1, KT_SIZE_MAX_PARTITIONS),
     .help = "Recommend at least a partition for each of this many consumers."},
    {.name = "brokers",
     NUMBER(brokers, 1, 10000),
     .help = "Spread evenly over this many brokers. The default is the cluster's count."},
    {.name = "replication-factor",
     NUMBER(replication_factor, 1, INT16_MAX),
     .help = "Copies of each partition. The default is the broker's, or 3 without a cluster."},
    {.name = "retention",
     TEXT(typed.retention, "DURATION"),
     .help = "How long records are kept, such as 7d: shows disk and network for each broker."},
    {.name = "backlog",
     TEXT(typed.backlog, "AMOUNT"),
     .help = "Shows the time to catch up from this far behind: 500GB, or in records 20M."},
    {.name = "keys",
     TEXT(keys_file, "FILE"),
     .help = "A sample of keys, one a line, or - for standard input: shows how they spread."},
    {.name = "key-separator",
     TEXT(key_separator, "TEXT"),
     .help = "In the --keys file, the key is what comes before this on each line."},
    {.name = "current-partitions",
     NUMBER(current_partitions, 1, KT_SIZE_MAX_PARTITIONS),
     .help = "Today's count. With --keys, shows how many keys would move."},
    {.name = "topic",
     TEXT(topic, "NAME"),
     .help = "Take today's count from this topic. Nothing is written to it."},
    {0},
};

static const kt_option measuring[] = {
    {.name = "payload-file",
     TEXT(payload_file, "FILE"),
     .help = "Measure with these records, one a line, instead of random letters."},
    {.name = "acks",
     .type = KT_OPTION_CHOICE,
     AT(client_flags),
     .property = "acks",
     .choices = (const char *const[]){"all", "-1", "1", "0", NULL},
     .help = "Who must have a record: all in-sync replicas (the default), the leader, or nobody."},
    {.name = "compression-codec",
     .aliases = {"codec"},
     .type = KT_OPTION_CHOICE,
     AT(client_flags),
     .property = "compression.type",
     .choices = (const char *const[]){"none", "gzip", "snappy", "lz4", "zstd", NULL},
     .help = "Compress each batch."},
    {.name = "engine", .type = KT_OPTION_CHOICE, AT(client_flags), KT_ENGINE_OPTION},
    {.name = "repeats",
     NUMBER(repeats, 1, KT_TRIAL_MAX_REPEATS),
     .fallback = "3",
     .help = "Rounds for each figure; the median counts."},
    {.name = "duration",
     TEXT(typed.duration, "DURATION"),
     .fallback = "5s",
     .help = "The longest that a round writes for."},
    {.name = "max-bytes",
     TEXT(typed.max_bytes, "SIZE"),
     .fallback = "1GB",
     .help = "The most that is written to a scratch topic, before replication."},
    {.name = "verify",
     AT(verify),
     .help = "Measure again at several counts up to the recommended one, and chart predicted "
             "against measured."},
    {0},
};

static const kt_option output[] = {
    {.name = "json", AT(json), .help = "Print one JSON object instead of text."},
    {.name = "report",
     TEXT(report_file, "FILE.html"),
     .help = "Also write everything as one self-contained page."},
    {0},
};

const kt_command kt_size_command = {
    .name = "kt-size",
    .purpose = "work out how many partitions a Kafka topic needs",
    .usage = "--target RATE [OPTION]...",
    .summary = "Works out how many partitions a topic needs: ceil(target / min(Tp, Tc)), where Tp "
               "and Tc are what one partition can be written and read at.\n"
               "Unless flags give both, they are measured by loading the cluster through a scratch "
               "topic, which is then removed. MB is 1,000,000 bytes and MiB 1,048,576.",
    .groups =
        (const kt_option_group[]){
            {"Rates", rates, 0},
            {"Planning", planning, 0},
            {"Measuring", measuring, 0},
            {"Output", output, 0},
            {"Cluster", kt_cluster_option_table, offsetof(kt_size_request, cluster)},
            {0},
        },
    .examples =
        (const kt_example[]){
            {"Measure the cluster", "kt-size --target 200MB/s"},
            {"Consumers that spend 2 ms on a record",
             "kt-size --target 50k/s --record-size 300 --processing-time 2ms"},
            {"Without a cluster",
             "kt-size --target 1GB/s --producer-rate 100MB/s --consumer-rate 50MB/s"},
            {"What growing a keyed topic would do",
             "kt-size --target 200MB/s --topic orders --keys keys.txt"},
            {0},
        },
};
