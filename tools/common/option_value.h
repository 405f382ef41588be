/* One option's value, from text into its member. Internal to the option parser. */
#pragma once

#include "tools/common/options.h"

/* Marks the member as absent, or gives it the option's fallback. */
kt_status kt_option_reset(const kt_option *option, void *member, kt_error *err);

/* `spelling` is the flag's name as the user typed it. `text` must outlive the member. */
kt_status kt_option_store(const kt_option *option, const char *spelling, const char *text,
                          void *member, kt_error *err);

void kt_option_release(const kt_option *option, void *member);

kt_status kt_strings_add(kt_strings *strings, const char *text, kt_error *err);
void kt_strings_clear(kt_strings *strings);
