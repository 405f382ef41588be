/* Reading public structs that the caller compiled with an older or newer header. */
#pragma once

#include <kt/common.h>

/* The size of `type` in the first release, whose last member was `member`. */
#define KT_SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/*
 * Copies `theirs` over a zeroed `ours`. Refuses one shorter than `least_size`, and a longer one
 * that sets members this version does not know. `type` names the struct in the error.
 */
kt_status kt_sized_copy(void *ours, size_t our_size, const void *theirs, size_t their_size,
                        size_t least_size, const char *type, kt_error *err);
