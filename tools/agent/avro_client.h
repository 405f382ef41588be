/* `kt-agent avro-client`: sends lines to avro sources. */
#pragma once

/* argv[0] is "avro-client". Returns the exit status. */
int kt_avro_client_main(int argc, char **argv);
