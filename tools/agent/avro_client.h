/* `kt-agent avro-client`: sends lines to avro sources. */
#pragma once

#include "tools/common/options.h"

extern const kt_command kt_avro_client_command;

/* argv[0] is "avro-client". Returns the exit status. */
int kt_avro_client_main(int argc, char **argv);
