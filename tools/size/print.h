/* The findings on stdout. */
#pragma once

#include "tools/size/findings.h"

kt_status kt_size_print_text(const kt_size_findings *findings, kt_error *err);
kt_status kt_size_print_json(const kt_size_findings *findings, kt_error *err);
