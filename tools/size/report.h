/* The findings as one HTML page that needs no script and no other file. */
#pragma once

#include "tools/size/findings.h"

kt_status kt_size_report_write(const char *path, const kt_size_findings *findings, kt_error *err);
