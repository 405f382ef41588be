#include "protocol/error_code.h"

#include "base/error.h"

/* Codes start at -1. */
#define NAME(name, code) [(code) + 1] = #name,
static const char *const names[] = {KT_ERROR_CODES(NAME)};

const char *kt_error_code_name(int code)
{
    return code >= 0 && (size_t)code + 1 < KT_COUNT(names) ? names[code + 1] : names[0];
}
