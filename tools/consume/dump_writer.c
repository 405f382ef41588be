/* The shape is fixed, so it is written straight to the buffer, with no tree for each record. */
#include "tools/consume/dump_writer.h"

#include "cluster/consumed_headers.h"
#include "dump/format.h"
#include "tools/consume/digits.h"

static void put_timestamp(kt_buffer *out, const kt_consumed *record)
{
    if (record->timestamp_type == KT_TIME_NONE || record->timestamp_ms == -1)
        kt_buffer_puts(out, ",\"timestamp\":null");
    else
        kt_put_number(out, ",\"timestamp\":", record->timestamp_ms);
    static const char *const types[] = {
        [KT_TIME_NONE] = "null",
        [KT_TIME_CREATE] = "\"CreateTime\"",
        [KT_TIME_LOG_APPEND] = "\"LogAppendTime\"",
    };
    kt_buffer_puts(out, ",\"timestamp_type\":");
    kt_buffer_puts(out, types[record->timestamp_type]);
}

static kt_status put_headers(kt_buffer *out, const kt_consumed *record, kt_error *err)
{
    kt_header header;
    kt_status rc;
    kt_buffer_puts(out, ",\"headers\":[");
    for (size_t i = 0; (rc = kt_consumed_exact_header(record, i, &header, err)) == KT_OK; i++)
        kt_dump_put_header(out, header, i == 0);
    kt_buffer_putc(out, ']');
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}

kt_status kt_dump_write(const kt_consumed *record, kt_buffer *out, kt_error *err)
{
    kt_put_number(out, "{\"version\":", KT_DUMP_VERSION);
    kt_dump_put_bytes(out, ",\"topic", kt_text(record->topic));
    kt_put_number(out, ",\"partition\":", record->partition);
    kt_put_number(out, ",\"offset\":", record->offset);
    put_timestamp(out, record);
    kt_dump_put_bytes(out, ",\"key", record->key);
    kt_dump_put_bytes(out, ",\"value", record->value);
    kt_status rc = put_headers(out, record, err);
    kt_buffer_puts(out, "}\n");
    return rc;
}
