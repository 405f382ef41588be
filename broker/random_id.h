/* Ids of clusters and topics: 16 random bytes, written as Kafka writes them. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

#define KT_ID_BYTES 16
#define KT_ID_CHARS 22

kt_status kt_id_generate(uint8_t id[KT_ID_BYTES], kt_error *err);

/* URL-safe base64 without padding. */
void kt_id_format(const uint8_t id[KT_ID_BYTES], char text[KT_ID_CHARS + 1]);
bool kt_id_parse(const char *text, size_t len, uint8_t id[KT_ID_BYTES]);
