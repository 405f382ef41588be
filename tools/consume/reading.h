/* kt-consume's main loop: poll, print, acknowledge, and keep an eye on the cluster and stdout. */
#pragma once

#include "tools/consume/printer.h"
#include "tools/consume/selection.h"

/*
 * Prints until a limit in `arguments` is reached, a stop is requested, or stdout is lost (see
 * kt_output_errno), none of which is a failure here. `processed` counts records either way.
 */
kt_status kt_consume_read(const kt_consume_arguments *arguments, kt_consumer *consumer,
                          kt_selection *selection, const kt_formatter *formatter,
                          int64_t *processed, kt_error *err);
