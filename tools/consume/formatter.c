#include "tools/consume/formatter.h"

#include <inttypes.h>
#include <strings.h>

#include "base/error.h"
#include "base/suggest.h"
#include "tools/consume/digits.h"
#include "tools/consume/dump_writer.h"
#include "tools/consume/template.h"

/* In the order printed. */
typedef enum {
    TIMESTAMP,
    PARTITION,
    OFFSET,
    DELIVERY,
    EPOCH,
    HEADERS,
    KEY,
    VALUE,
    FIELDS
} field;

static const char *const property_names[] = {
    [TIMESTAMP] = "print.timestamp",
    [PARTITION] = "print.partition",
    [OFFSET] = "print.offset",
    [DELIVERY] = "print.delivery",
    [EPOCH] = "print.epoch",
    [HEADERS] = "print.headers",
    [KEY] = "print.key",
    [VALUE] = "print.value",
    "key.separator",
    "line.separator",
    "headers.separator",
    "null.literal",
    "key.deserializer",
    "value.deserializer",
    "headers.deserializer",
};

static kt_status check_name(const char *name, kt_error *err)
{
    kt_suggestion nearest = {.typed = name};
    for (size_t i = 0; i < KT_COUNT(property_names); i++) {
        if (strcmp(name, property_names[i]) == 0)
            return KT_OK;
        kt_suggest_offer(&nearest, property_names[i]);
    }
    if (nearest.best)
        return kt_fail(err, KT_ECONFIG, "unknown formatter property '%s'; did you mean '%s'?", name,
                       nearest.best);
    return kt_fail(err, KT_ECONFIG,
                   "unknown formatter property '%s'; a consumer's goes in --command-property",
                   name);
}

static kt_status read_fields(const kt_config *properties, unsigned *fields, kt_error *err)
{
    for (field i = 0; i < FIELDS; i++) {
        const char *text = kt_config_get(properties, property_names[i]);
        if (!text) {
            *fields |= i == VALUE ? 1u << i : 0;
            continue;
        }
        /* As in Java, spaces around it do not count, and every other word means false. */
        text += strspn(text, " \t");
        size_t len = strcspn(text, " \t");
        if (len == strlen("true") && strncasecmp(text, "true", len) == 0)
            *fields |= 1u << i;
        else if (len != strlen("false") || strncasecmp(text, "false", len) != 0)
            return kt_fail(err, KT_ECONFIG, "%s must be true or false, not '%s'", property_names[i],
                           text);
    }
    return KT_OK;
}

static kt_bytes read_text(const kt_config *properties, const char *name, const char *fallback)
{
    const char *text = kt_config_get(properties, name);
    return kt_text(text ? text : fallback);
}

static kt_status read_type(const kt_config *properties, const char *name,
                           const kt_deserializer **type, kt_error *err)
{
    const char *text = kt_config_get(properties, name);
    kt_status rc = text && *text ? kt_deserializer_find(text, type, err) : KT_OK;
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "%s", name);
}

/* The formatters have lived in several packages. */
static bool is_class(const char *class_name, const char *bare)
{
    const char *dot = strrchr(class_name, '.');
    return strcmp(dot ? dot + 1 : class_name, bare) == 0;
}

static bool applies_to_template(const char *property)
{
    return strcmp(property, "null.literal") == 0 || strcmp(property, "key.deserializer") == 0 ||
           strcmp(property, "value.deserializer") == 0;
}

/* Refuses whatever the chosen layout would ignore. */
static kt_status check_layout(const kt_layout_flags *layout, const kt_config *properties,
                              kt_error *err)
{
    if (!layout->json && !layout->template_text)
        return KT_OK;
    if (layout->class_name || (layout->json && layout->template_text))
        return kt_fail(err, KT_EINVAL, "give only one of --json, --format and --formatter");
    const char *name;
    for (size_t i = 0; (name = kt_config_name_at(properties, i)); i++) {
        if (kt_config_get(properties, name) && (layout->json || !applies_to_template(name)))
            return kt_fail(err, KT_EINVAL, "%s has no effect with %s; drop one of them", name,
                           layout->json ? "--json" : "--format");
    }
    return layout->json ? KT_OK : kt_template_check(layout->template_text, err);
}

kt_status kt_formatter_init(kt_formatter *formatter, const kt_layout_flags *layout,
                            const kt_config *properties, kt_error *err)
{
    const char *class_name = layout->class_name;
    kt_status rc = check_layout(layout, properties, err);
    if (rc != KT_OK)
        return rc;
    *formatter = (kt_formatter){
        .json = layout->json,
        .template_text = layout->template_text,
        .key_separator = read_text(properties, "key.separator", "\t"),
        .line_separator = read_text(properties, "line.separator", "\n"),
        .headers_separator = read_text(properties, "headers.separator", ","),
        .null_literal = read_text(properties, "null.literal", layout->template_text ? "" : "null"),
    };
    if (class_name && is_class(class_name, "NoOpMessageFormatter"))
        return KT_OK;
    if (class_name && !is_class(class_name, "DefaultMessageFormatter"))
        return kt_fail(err, KT_ECONFIG,
                       "--formatter: cannot run the Java class '%s'; use DefaultMessageFormatter "
                       "or NoOpMessageFormatter, or decode the raw output in a pipe",
                       class_name);

    for (size_t i = 0; rc == KT_OK && kt_config_name_at(properties, i); i++)
        rc = check_name(kt_config_name_at(properties, i), err);
    if (rc == KT_OK)
        rc = read_fields(properties, &formatter->fields, err);
    if (rc == KT_OK)
        rc = read_type(properties, "key.deserializer", &formatter->key_type, err);
    if (rc == KT_OK)
        rc = read_type(properties, "value.deserializer", &formatter->value_type, err);
    if (rc == KT_OK)
        rc = read_type(properties, "headers.deserializer", &formatter->headers_type, err);
    return rc;
}

static void put(kt_buffer *out, kt_bytes bytes)
{
    kt_buffer_append(out, bytes.data, bytes.len);
}

static void put_timestamp(kt_buffer *out, const kt_consumed *record)
{
    if (record->timestamp_type == KT_TIME_NONE)
        kt_buffer_puts(out, "NO_TIMESTAMP");
    else
        kt_put_number(out,
                      record->timestamp_type == KT_TIME_CREATE ? "CreateTime:" : "LogAppendTime:",
                      record->timestamp_ms);
}

kt_status kt_formatter_put_data(const kt_formatter *formatter, const kt_deserializer *type,
                                kt_bytes bytes, kt_buffer *out, kt_error *err)
{
    if (bytes.data && type)
        return kt_deserialize(type, bytes, out, err);
    put(out, bytes.data ? bytes : formatter->null_literal);
    return KT_OK;
}

static kt_status put_headers(const kt_formatter *formatter, const kt_consumed *record,
                             kt_buffer *out, kt_error *err)
{
    kt_header header;
    kt_status rc;
    size_t count = 0;
    while ((rc = kt_consumed_header(record, count, &header, err)) == KT_OK) {
        if (count++ > 0)
            put(out, formatter->headers_separator);
        kt_buffer_puts(out, header.name);
        kt_buffer_putc(out, ':');
        if ((rc = kt_formatter_put_data(formatter, formatter->headers_type, header.value, out,
                                        err)) != KT_OK)
            return rc;
    }
    if (count == 0)
        kt_buffer_puts(out, "NO_HEADERS");
    return rc == KT_ENOTFOUND ? KT_OK : rc;
}

static kt_status put_field(const kt_formatter *formatter, field which, const kt_consumed *record,
                           kt_buffer *out, kt_error *err)
{
    switch (which) {
    case TIMESTAMP:
        put_timestamp(out, record);
        return KT_OK;
    case PARTITION:
        kt_put_number(out, "Partition:", record->partition);
        return KT_OK;
    case OFFSET:
        kt_put_number(out, "Offset:", record->offset);
        return KT_OK;
    case DELIVERY: /* only share groups count deliveries */
        kt_buffer_puts(out, "Delivery:NOT_PRESENT");
        return KT_OK;
    case EPOCH:
        kt_buffer_puts(out, "Epoch:NOT_PRESENT");
        return KT_OK;
    case HEADERS:
        return put_headers(formatter, record, out, err);
    case KEY:
        return kt_formatter_put_data(formatter, formatter->key_type, record->key, out, err);
    default:
        return kt_formatter_put_data(formatter, formatter->value_type, record->value, out, err);
    }
}

static kt_status put_fields(const kt_formatter *formatter, const kt_consumed *record,
                            kt_buffer *out, kt_error *err)
{
    for (unsigned left = formatter->fields; left;) {
        field which = (field)__builtin_ctz(left);
        kt_status rc = put_field(formatter, which, record, out, err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "%s", property_names[which] + strlen("print."));
        left &= left - 1;
        put(out, left ? formatter->key_separator : formatter->line_separator);
    }
    return KT_OK;
}

kt_status kt_formatter_write(const kt_formatter *formatter, const kt_consumed *record,
                             kt_buffer *out, kt_error *err)
{
    size_t start = out->len;
    kt_status rc = formatter->json            ? kt_dump_write(record, out, err)
                   : formatter->template_text ? kt_template_write(formatter, record, out, err)
                                              : put_fields(formatter, record, out, err);
    if (rc == KT_OK && !out->failed)
        return KT_OK;
    out->len = start;
    if (rc == KT_OK)
        return kt_fail_nomem(err);
    return kt_wrap(err, rc, "%s-%" PRId32 " offset %" PRId64, record->topic, record->partition,
                   record->offset);
}
