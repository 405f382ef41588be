/* The log of a broker in the background: stderr while it starts, then a file with times. */
#pragma once

#include <kt/config.h>

/* Shows the config's log on stderr as usual, and also keeps the lines for the file. */
void kt_log_file_attach(kt_config *config);

/* Opens kt-broker.log in `folder`, and makes it stderr. */
kt_status kt_log_file_open(const char *folder, kt_error *err);
