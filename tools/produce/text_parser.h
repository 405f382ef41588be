/* The format of Kafka's LineMessageReader: headers, key and value, in that order. */
#pragma once

#include <kt/config.h>

#include "tools/produce/parser.h"

/* `properties` must outlive the parser. KT_ECONFIG if they are wrong. */
kt_status kt_text_parser_open(const kt_config *properties, kt_parser **out, kt_error *err);
