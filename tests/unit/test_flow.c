#include "agent/config/flow.h"
#include "agent/config/hash_order.h"
#include "base/error.h"
#include "expect.h"

#include <stdio.h>
#include <stdlib.h>

/* Each case is a second file over this one. */
static const char base[] = "a.sources = r\n"
                           "a.channels = c\n"
                           "a.sinks = k1 k2 k3\n"
                           "a.channels.c.type = memory\n"
                           "a.sources.r.type = seq\n"
                           "a.sources.r.channels = c\n"
                           "a.sinks.k1.type = null\n"
                           "a.sinks.k1.channel = c\n"
                           "a.sinks.k2.type = NULL\n"
                           "a.sinks.k2.channel = c\n"
                           "a.sinks.k3.type = org.apache.flume.sink.NullSink\n"
                           "a.sinks.k3.channel = c\n";

#define GROUP(name, type, sinks)                                                                   \
    "a.sinkgroups." name ".sinks = " sinks "\na.sinkgroups." name ".processor.type = " type "\n"

static kt_flow *load_with(const char *text, bool lenient, const char *definition)
{
    kt_flow_request request = {.agent = "a",
                               .files = (const char *[]){"base", "case"},
                               .texts = (kt_span[]){kt_span_of(base), kt_span_of(text)},
                               .file_count = 2,
                               .definitions = &definition,
                               .definition_count = definition != NULL,
                               .lenient = lenient};
    kt_flow *flow;
    EXPECT_OK(kt_flow_load(&request, &flow, &err));
    return flow;
}

static kt_flow *load(const char *text)
{
    return load_with(text, false, NULL);
}

/* Against lines such as "fault case:3 sink k1: ...". NULL expects no finding. */
static void expect_finding(const kt_flow *flow, const char *expected)
{
    static const char *const levels[] = {"fault", "warning", "note"};
    kt_buffer all = {0};
    for (const kt_finding *f = flow->findings; f && f < flow->findings + flow->finding_count; f++)
        kt_buffer_printf(&all, "%s %s:%zu %s\n", levels[f->level],
                         f->place.file ? f->place.file : "", f->place.line, f->text);
    if (expected ? !strstr(kt_buffer_text(&all), expected) : all.len != 0)
        fail_msg("expected '%s' in:\n%s", expected ? expected : "", kt_buffer_text(&all));
    kt_buffer_free(&all);
}

static void draw_group(const kt_flow *flow, const kt_flow_group *group, kt_buffer *out)
{
    kt_buffer_printf(out, "%s%s", group->name, group->implicit ? "" : "(");
    for (size_t i = 0; !group->implicit && i < group->member_count; i++) {
        kt_flow_member member = group->members[i];
        kt_buffer_puts(out, i ? " " : "");
        if (member.is_group)
            draw_group(flow, &flow->groups[member.index], out);
        else
            kt_buffer_puts(out, flow->sinks[member.index].part.name);
        if (group->processor == KT_PROCESSOR_FAILOVER)
            kt_buffer_printf(out, "=%d", (int)member.priority);
    }
    kt_buffer_puts(out, group->implicit ? "" : ")");
}

static void expect_shape(const kt_flow *flow, const char *expected)
{
    kt_buffer out = {0};
    for (size_t i = 0; i < flow->source_count; i++)
        kt_buffer_printf(&out, "%s ", flow->sources[i].part.name);
    for (size_t i = 0; i < flow->channel_count; i++)
        kt_buffer_printf(&out, "[%s]", flow->channels[i].part.name);
    for (size_t i = 0; i < flow->group_count; i++) {
        if (!flow->groups[i].nested) {
            kt_buffer_putc(&out, ' ');
            draw_group(flow, &flow->groups[i], &out);
        }
    }
    assert_string_equal(kt_buffer_text(&out), expected);
    kt_buffer_free(&out);
}

typedef struct {
    const char *text, *finding;
    const char *runs; /* NULL for nothing */
} example;

#define WHOLE "r [c] k1 k2 k3"

static void slips_that_flume_survives_are_warnings(void **state)
{
    (void)state;
    static const example examples[] = {
        {"", NULL, WHOLE},
        {"b.channels = x\nb.sinks.y.type = z\nshared = 1", NULL, WHOLE},
        {"a.sources.r.selector.mapping.x = c", "set a.sources.r.selector.type = multiplexing",
         WHOLE},
        {"a.sources.r.selector.optional = d", "warning case:1 source r: selector: d is not", WHOLE},
        {"a.sources.r.selector.optional = c;", "warning case:1 ignored the final ';'", WHOLE},
        {"a.sources.r.interceptor = i", "did you mean interceptors?", WHOLE},
        {"a.sources.r.interceptors.i.type = host", "interceptor i is ignored, as it is not", WHOLE},
        {"a.sinks = k1\tk2\xc2\xa0k3 k1", "note case:1", WHOLE},
        {"a.channels = c;", "warning case:1 ignored the final ';'", WHOLE},
        {"a.sinks.k1.type = null ; # x", "write a.sinks.k1.type = null\n", WHOLE},
        {"a.sinks = k1 k2 k3 // all", "warning case:1 a.sinks: ignored the comment", WHOLE},
        {"\n// sinks", "warning case:2 line ignored", WHOLE},
        {"a.sinks.k1.channel =\na.source.k1.channels = c", "read as a.sinks.k1.channel;", WHOLE},
        {"a.sources.r.type =\na.source.r.type = seq", "read as a.sources.r.type;", WHOLE},
        {"a.source.r.type = exec", "warning case:1 a.source.r.type is ignored, as", WHOLE},
        {"a.sink.k1.batchSize = 1", "did you mean a.sinks.k1.batchSize?", WHOLE},
        {"a1.sinks.k1.batchSize = 1", "no agent a1; did you mean a.sinks.k1.batchSize?", WHOLE},
        {"a.sinks.k1.batchsize = 1", "unknown property, ignored; did you mean batchSize?", WHOLE},
        {"a.sinks.k1.\\u001b = 1", "sink k1: ", WHOLE},
        {"a.sinks = k1", "warning base:9 sink k2 is ignored, as it is not listed", "r [c] k1"},
        {"a.sinks = k1\na.sinks = k1 k2 k3", "warning case:1 a.sinks is ignored here", WHOLE},
        {"a.channels.c.capacity = 1,000", "'1,000'; the default is used", WHOLE},
        {"a.sources.r.channels = c d", "warning case:1 source r: there is no channel d", WHOLE},
        {"a.sources.r.selector.type = Replicating", NULL, WHOLE},
        {"a.sinkgroups = g\n" GROUP("g", "failover", "k3 k2 k1"), NULL,
         "r [c] g(k1=-1 k2=-2 k3=-3)"},
        {"a.sinkgroups = g\n" GROUP("g", "failover",
                                    "k1 k2 k9") "a.sinkgroups.g.processor.priority.k1 = high\n"
                                                "a.sinkgroups.g.processor.priority.k2 = 7 # main",
         "warning case:4 group g: the priority of k1", "r [c] g(k1=-1 k2=7) k3"},
        {"a.sinkgroups = g2 g10\n" GROUP("g2", "failover", "k1 k2")
             GROUP("g10", "load_balance", "k1 k3"),
         "warning case:2 group g2: sink k1 goes to group g10, which Flume visits first: "
         "g10 has {k1 k3} and g2 is left with {k2}",
         "r [c] g2(k2=-1) g10(k1 k3)"},
        {"a.sinkgroups = primary backup\n" GROUP("primary", "failover", "k1")
             GROUP("backup", "default", "k1"),
         "warning case:2 No available sinks for sinkgroup: primary", "r [c] backup(k1) k2 k3"},
        {"a.sinkgroups = x y\n" GROUP("x", "load_balance", "y k3") GROUP("y", "failover", "k1 k2"),
         NULL, "r [c] x(k3 y(k1=-1 k2=-2))"},
    };
    for (const example *e = examples; e < examples + KT_COUNT(examples); e++) {
        kt_flow *flow = load(e->text);
        expect_finding(flow, e->finding);
        expect_shape(flow, e->runs);
        assert_true(flow->would_start);
        kt_flow_free(flow);
    }
}

static void faults_refuse_the_start_unless_lenient(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a.sinks.k1.type =", "fault base:3 sink k1: it has no type", "r [c] k2 k3"},
        {"a.sinks.k1.channel =", "set a.sinks.k1.channel\n", "r [c] k2 k3"},
        {"a.sinks.k1.channel = d", "fault case:1 sink k1: there is no channel d", "r [c] k2 k3"},
        {"a.sinks.k1.batchSize = 5;", "fault case:1 sink k1: batchSize: expected", "r [c] k2 k3"},
        {"a.sources.r.batchSize = 101", "fault case:1 source r: batchSize", "[c] k1 k2 k3"},
        {"a.sources.r.interceptors = i", "fault case:1 source r: interceptor i: it has no type",
         "[c] k1 k2 k3"},
        {"a.sources.r.interceptors = i\na.sources.r.interceptors.i.type = x.LogFilter$Builder",
         "'x.LogFilter$Builder', and cannot run Java classes; the nearest is regex_filter;",
         "[c] k1 k2 k3"},
        {"a.sources.r.selector.type = multiplexin", "selector: unknown type 'multiplexin'; did",
         "[c] k1 k2 k3"},
        {"a.sources.r.selector.type = x.Mine", "the nearest is multiplexing", "[c] k1 k2 k3"},
        {"a.sources.r.selector.type = load_balancing", "a load_balance sink group", "[c] k1 k2 k3"},
        {"a.sources.r.selector.type = multiplexing\na.sources.r.selector.mapping.x = c d",
         "fault case:2 source r: selector: d is not one of the source's channels", "[c] k1 k2 k3"},
        {"a.sources.r.type = org.apache.flume.source.ThriftSource", "nearest is avro",
         "[c] k1 k2 k3"},
        {"a.sinks.k1.type = org.apache.flume.sink.hive.HiveSink", "nearest is hdfs", "r [c] k2 k3"},
        {"a.sinks.k1.type = org.apache.flume.sink.NulSink", "mean org.apache.flume.sink.Null",
         NULL},
        {"a.sinks.k1.type = hive", "fault case:1 sink k1: kt-agent has no type", "r [c] k2 k3"},
        {"a.channels = d c\na.channels.d.type = memory", "fault case:2 channel d: no source",
         WHOLE},
        {"a.channels = \"c\"", "warning case:1 a.channels: commas and quotes", NULL},
        {"a.sinks.k1.type = loger", "unknown type 'loger'; did you mean logger?", NULL},
        {"a.channels.c.transactionCapacity = 101", "fault case:1 channel c: ", NULL},
        {"a.sinks =\na.sources =\na.channels =\nb.channels = c", "--name one of: b\n", NULL},
        {"a.sinkgroups = g\na.sinkgroups.g.sinks = k1", "group g: it has no type", "r [c] k2 k3"},
        {"a.sinkgroups = g\n" GROUP("g", "failovr", "k1") "a.sinks.k1.type =",
         "fault case:3 group g: unknown type 'failovr'; did you mean failover?", "r [c] k2 k3"},
        {"a.sinkgroups = g\n" GROUP("g", "default", "k1 k2"), "takes one sink", "r [c] k3"},
        {"a.sinkgroups = g\n" GROUP("g", "load_balance", "k1"), "needs two sinks", "r [c] k2 k3"},
        {"a.sinkgroups = g\n" GROUP("g", "load_balance",
                                    "k1 k2") "a.sinkgroups.g.processor.selector = com.example.Mine",
         "fault case:4 group g: processor.selector", "r [c] k3"},
        {"a.sinkgroups = g\n" GROUP("g", "failover", "k1 k2") "a.sinks.k1.channel =",
         "sink k1: it has no channel", "r [c] g(k2=-1) k3"},
        {"a.sinkgroups = g\n" GROUP("g", "failover", "k1 k2") "a.sinks.k1.batchSize = x",
         "fault case:4 sink k1", NULL},
        {"a.sinkgroups = x y\n" GROUP("x", "failover", "y k1") GROUP("y", "failover", "x k2"),
         "fault case:4 group y: with x it would contain itself", "r [c] x(k1=-1) k3"},
    };
    for (const example *e = examples; e < examples + KT_COUNT(examples); e++) {
        kt_flow *strict = load(e->text), *lenient = load_with(e->text, true, NULL);
        expect_finding(strict, e->finding);
        assert_false(strict->would_start);
        assert_int_equal(lenient->would_start, e->runs != NULL);
        if (e->runs)
            expect_shape(lenient, e->runs);
        kt_flow_free(strict);
        kt_flow_free(lenient);
    }
}

static void every_fault_is_listed_by_line(void **state)
{
    (void)state;
    kt_flow *flow = load("a.sinks.k2.batchSize = x\na.sinks.k1.batchSize = y\n"
                         "a.sources.r.batchSize = z\na.sources.r.totalEvents = w\n");
    assert_int_equal(flow->finding_count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(flow->findings[i].place.line, i + 1);
    kt_flow_free(flow);
}

static void a_boolean_is_true_only_for_true(void **state)
{
    (void)state;
    static const char *const values[] = {"TRUE", "true # on", "yes", "1", "true;"};
    for (size_t i = 0; i < KT_COUNT(values); i++) {
        char text[256];
        (void)snprintf(text, sizeof text, "a.sinkgroups = g\n%s%s%s",
                       GROUP("g", "load_balance", "k1 k2"),
                       "a.sinkgroups.g.processor.backoff = ", values[i]);
        kt_flow *flow = load(text);
        assert_true(flow->would_start);
        assert_int_equal(flow->groups[0].backoff, i < 2);
        expect_finding(flow, i == 0 ? NULL : i == 1 ? "comment" : "it counts as false");
        kt_flow_free(flow);
    }
}

/* A selector's own properties show a value as it was read. */
static void expect_read_as(const char *written, const char *definition, const char *expected,
                           const char *finding)
{
    kt_buffer text = {0};
    kt_buffer_printf(&text,
                     "a.sinkgroups.g.processor.selector.v = %s\n"
                     "a.sinkgroups = g\n%s"
                     "a.sinkgroups.g.processor.selector = /dev/null\n"
                     "one = 1\nalias = ${one}\nloop = ${loop}${loop}\n",
                     written, GROUP("g", "load_balance", "k1 k2"));
    kt_flow *flow = load_with(kt_buffer_text(&text), false, definition);
    expect_finding(flow, finding);
    assert_int_equal(flow->groups[0].selector_properties.count, 1);
    assert_string_equal(flow->groups[0].selector_properties.items[0].value, expected);
    kt_flow_free(flow);
    kt_buffer_free(&text);
}

static void references_are_replaced_or_stay_literal(void **state)
{
    (void)state;
    assert_int_equal(setenv("KT_V1", "x${one}", 1), 0);
    expect_read_as("<${env:KT_V1}>", NULL, "<x${one}>", NULL);
    expect_read_as("${env:KT_V${alias}}", NULL, "x${one}", NULL);
    expect_read_as("${env:KT_UNSET:-d}", NULL, "d", NULL);
    expect_read_as("${sys:n}", "n=a=b", "a=b", NULL);
    expect_read_as("$${one} ${one", NULL, "${one} ${one", NULL);
    expect_read_as("${date:'o''clock'}", NULL, "o'clock", NULL);
    expect_read_as("${env:KT_UNSET}", NULL, "${env:KT_UNSET}", "warning case:1");
    expect_read_as("${KT_V1}", NULL, "${KT_V1}", "is written ${env:NAME}");
    expect_read_as("${KT_V1}",
                   "propertiesImplementation=org.apache.flume.node.EnvVarResolverProperties",
                   "x${one}", NULL);
    expect_read_as("${loop}", NULL, "${loop}", "fault case:1");
}

static void text_is_latin1_unless_it_is_utf8(void **state)
{
    (void)state;
    expect_read_as("caf\xe9", NULL, "caf\xc3\xa9", NULL);
    expect_read_as("caf\\u00e9", NULL, "caf\xc3\xa9", NULL);
    expect_read_as("caf\xc3\xa9", NULL, "caf\xc3\xa9", "Flume would see ISO-8859-1");
}

static void expect_order(const char *declared, bool presized, const char *expected)
{
    kt_hashed entries[32];
    size_t count = 0;
    kt_span rest = kt_span_of(declared), name;
    while (kt_list_next(&rest, ' ', &name)) {
        char *copy = kt_span_dup(name);
        entries[count++] = (kt_hashed){kt_name_hash(copy, false), copy};
    }
    kt_hash_order(entries, count, presized);
    kt_buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        kt_buffer_printf(&out, "%s%s", i ? " " : "", (char *)entries[i].item);
        free(entries[i].item);
    }
    assert_string_equal(kt_buffer_text(&out), expected);
    kt_buffer_free(&out);
}

/* The expected orders are those of Java 17's HashSet. */
static void names_are_visited_in_javas_order(void **state)
{
    (void)state;
    expect_order("g1 g2 g10", false, "g10 g1 g2");
    expect_order("k85 k87 k77", false, "k85 k77 k87");
    expect_order("a b c d e f g h i j k q", false, "a q b c d e f g h i j k");
    expect_order("a b c d e f g h i j k q", true, "a b c d e f g h i j k q");
    expect_order("a b c d e f g h i j k q r", false, "a b c d e f g h i j k q r");
    expect_order("a q A Q 1 ! bc bs cd", false, "a A ! bc cd q Q 1 bs");
    assert_int_equal(kt_name_hash("\xc3\xa9", false), 0xe9);
    assert_int_equal(kt_name_hash("\xc3\xa9", true), 0xc3 * 31 + 0xa9);
}

static void a_table_reads_old_names_and_families(void **state)
{
    (void)state;
    typedef struct {
        char *topic, *acks;
        kt_prop_family rest;
    } settings;
    static const kt_prop table[] = {
        {.name = "p.topic", .old_name = "topic", .offset = offsetof(settings, topic)},
        {.name = "p.acks", .old_name = "acks", .offset = offsetof(settings, acks)},
        {.name = "p.", .type = KT_PROP_FAMILY, .offset = offsetof(settings, rest)},
        {.name = "threads", .type = KT_PROP_UNUSED},
        {0},
    };
    static const char *const given[][2] = {
        {"topic", "t"}, {"acks", "0"}, {"p.acks", "1"}, {"p.linger", "5"}, {"threads", "x"}};
    kt_config *config = kt_config_new();
    for (size_t i = 0; i < KT_COUNT(given); i++)
        EXPECT_OK(kt_config_set(config, given[i][0], given[i][1], &err));
    settings conf = {0};
    EXPECT_OK(kt_props_parse(table, config, "", &conf, &err));
    EXPECT_OK(kt_props_reject_unknown(table, config, "", &err));
    assert_string_equal(conf.topic, "t");
    assert_string_equal(conf.acks, "1");
    assert_int_equal(conf.rest.count, 1);
    assert_string_equal(conf.rest.items[0].name, "linger");
    kt_props_free(table, &conf);
    kt_config_free(config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_that_flume_survives_are_warnings),
        cmocka_unit_test(faults_refuse_the_start_unless_lenient),
        cmocka_unit_test(every_fault_is_listed_by_line),
        cmocka_unit_test(a_boolean_is_true_only_for_true),
        cmocka_unit_test(references_are_replaced_or_stay_literal),
        cmocka_unit_test(text_is_latin1_unless_it_is_utf8),
        cmocka_unit_test(names_are_visited_in_javas_order),
        cmocka_unit_test(a_table_reads_old_names_and_families),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
