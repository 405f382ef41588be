/* Each test is a command of its own, whose argv[0] is the test's name. They return exit statuses.
 */
#pragma once

#include "tools/common/options.h"

extern const kt_command kt_perf_produce_command;
extern const kt_command kt_perf_consume_command;
extern const kt_command kt_perf_latency_command;

int kt_perf_produce(int argc, char **argv);
int kt_perf_consume(int argc, char **argv);
int kt_perf_latency(int argc, char **argv);
