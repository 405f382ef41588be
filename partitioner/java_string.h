/* UTF-8 text as a Java String, which is a row of UTF-16 units. A malformed byte is U+FFFD. */
#pragma once

#include <stdint.h>

/* The sign of String.compareTo. Zero only for equal bytes. */
int kt_java_compare(const char *a, const char *b);

/* Continues String.hashCode over `text`; start with 0. */
uint32_t kt_java_hash(uint32_t hash, const char *text);
