/* Record values for a measurement. For one thread. */
#pragma once

#include <kt/record.h>

#define KT_PAYLOAD_MAX_SIZE ((size_t)100 << 20)
#define KT_PAYLOAD_MAX_FILE_SIZE ((size_t)256 << 20)

typedef struct kt_payloads kt_payloads;

/* `size` letters from A to Z, drawn afresh for each record so that a codec finds no repeats. */
kt_status kt_payloads_random(size_t size, kt_payloads **out, kt_error *err);

/* "0", "1", "2" and so on. */
kt_status kt_payloads_monotonic(kt_payloads **out, kt_error *err);

/*
 * The pieces of a file between delimiters, in turn and over again. A NULL `delimiter` means lines,
 * however they end. Empty pieces and a byte-order mark are dropped; KT_EINVAL if nothing is left.
 */
kt_status kt_payloads_load(const char *path, const char *delimiter, kt_payloads **out,
                           kt_error *err);

/* The same from memory, which is copied. */
kt_status kt_payloads_split(kt_bytes text, const char *delimiter, kt_payloads **out, kt_error *err);

/* Valid until the next call. */
kt_bytes kt_payloads_next(kt_payloads *payloads);

/* In bytes; 0 for monotonic ones, which grow. */
double kt_payloads_mean_size(const kt_payloads *payloads);

/* How many bytes pass before the values repeat; 0 if they never do. */
size_t kt_payloads_cycle_size(const kt_payloads *payloads);

/* Accepts NULL. */
void kt_payloads_free(kt_payloads *payloads);
