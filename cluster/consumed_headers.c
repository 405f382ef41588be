#include "cluster/consumed_headers.h"

#include "base/text.h"

#include <librdkafka/rdkafka.h>

/* librdkafka keeps a value right behind its name, which settles most headers without a search. */
static bool value_follows_name(const kt_header *header)
{
    return header->value.data == header->name + strlen(header->name) + 1;
}

/* A search by name compares true lengths, so it finds fewer namesakes than C strings suggest. */
static bool all_namesakes_found(const rd_kafka_headers_t *headers, const char *wanted)
{
    const char *name;
    const void *value;
    size_t len;
    size_t namesakes = 0;
    for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &len); i++)
        namesakes += strcmp(name, wanted) == 0;
    return !rd_kafka_header_get(headers, namesakes - 1, wanted, &value, &len);
}

kt_status kt_consumed_exact_header(const kt_consumed *record, size_t index, kt_header *header,
                                   kt_error *err)
{
    kt_status rc = kt_consumed_header(record, index, header, err);
    if (rc != KT_OK || value_follows_name(header))
        return rc;
    rd_kafka_headers_t *headers;
    if (!rd_kafka_message_headers(record->message, &headers) &&
        all_namesakes_found(headers, header->name))
        return KT_OK;
    return kt_fail(err, KT_ECORRUPT,
                   "a header's name has a NUL byte after '%s', and librdkafka cannot read past it",
                   KT_SHOW(header->name));
}
