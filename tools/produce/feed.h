/* Reads the inputs in turn, and hands their lines to the sender. */
#pragma once

#include "tools/produce/sender.h"

/*
 * Returns when the inputs end, the sender halts or a stop is requested. `unread` is then the first
 * line that the sender was not given, or nowhere. Fails if an input cannot be read.
 */
kt_status kt_feed(kt_line_sender *sender, kt_line_place *unread, kt_error *err);
