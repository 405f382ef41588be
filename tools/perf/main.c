/* kt-perf: Kafka's producer, consumer and end-to-end performance tests without a JVM. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/perf/tests.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} tests[] = {
    {"produce", kt_perf_produce},
    {"consume", kt_perf_consume},
    {"latency", kt_perf_latency},
};

static const kt_command command = {
    .name = "kt-perf",
    .purpose = "measure the speed of a Kafka cluster",
    .usage = "produce|consume|latency [OPTION]...",
    .summary = "Measures how fast a cluster takes records (produce), how fast it serves them "
               "(consume), and how long one takes from a producer to a consumer (latency). Each "
               "test has its own --help.",
    .groups = (const kt_option_group[]){{0}},
    .examples =
        (const kt_example[]){
            {"Write a million records",
             "kt-perf produce --topic first --num-records 1000000 --record-size 100"},
            {"Read them back", "kt-perf consume --topic first"},
            {"Time single records", "kt-perf latency --topic first"},
            {0},
        },
    .subcommands = (const kt_command *const[]){&kt_perf_produce_command, &kt_perf_consume_command,
                                               &kt_perf_latency_command, NULL},
    .takes_operands = true,
};

static int refuse(const kt_strings *operands)
{
    if (operands->count == 0)
        return kt_usage_error("name a test: produce, consume or latency");
    kt_suggestion nearest = {.typed = operands->items[0]};
    for (size_t i = 0; i < KT_COUNT(tests); i++)
        kt_suggest_offer(&nearest, tests[i].name);
    if (nearest.best)
        return kt_usage_error("unknown test '%s' (did you mean '%s'?)", nearest.typed,
                              nearest.best);
    return kt_usage_error("unknown test '%s'; choose produce, consume or latency", nearest.typed);
}

static bool is_question(const char *argument)
{
    const char *name = argument + strspn(argument, "-");
    return strcmp(name, "help") == 0 || strcmp(name, "h") == 0 || strcmp(name, "version") == 0 ||
           kt_starts_with(name, "generate=");
}

int main(int argc, char **argv)
{
    kt_keep_freed_memory();
    for (size_t i = 0; argc > 1 && i < KT_COUNT(tests); i++)
        if (strcmp(argv[1], tests[i].name) == 0)
            return tests[i].run(argc - 1, argv + 1);

    /* A test's flags are unknown here, and would hide that its name is what is missing. */
    bool first_counts = argc > 1 && (argv[1][0] != '-' || is_question(argv[1]));
    kt_strings operands = {0};
    int status = kt_command_start(&command, first_counts ? 2 : 1, argv, &operands);
    if (status == KT_PROCEED)
        status = refuse(&operands);
    return kt_command_finish(&command, &operands, status);
}
