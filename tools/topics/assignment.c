#include "tools/topics/assignment.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Reads one partition's brokers into `row`, leaving `*text` at the comma or the end. */
static kt_status parse_row(const char **text, int32_t *row, size_t *count, kt_error *err)
{
    for (*count = 0;; (*text)++) {
        size_t len = strcspn(*text, ":,");
        kt_span word = kt_trim((kt_span){*text, len});
        int64_t id;
        if (!kt_parse_int(word, 0, INT32_MAX, &id))
            return kt_fail(err, KT_EINVAL, "'%s' is not a broker id; write, for example, 1:2,2:3",
                           kt_show(word).text);
        for (size_t i = 0; i < *count; i++) {
            if (row[i] == id)
                return kt_fail(err, KT_EINVAL, "broker %d is listed twice", row[i]);
        }
        row[(*count)++] = (int32_t)id;
        *text += len;
        if (**text != ':')
            return KT_OK;
    }
}

kt_status kt_assignment_parse(const char *text, kt_assignment *out, kt_error *err)
{
    /* Every id but the last takes at least a digit and a separator. */
    int32_t *brokers = calloc(strlen(text) / 2 + 1, sizeof *brokers);
    *out = (kt_assignment){.brokers = brokers};
    if (!brokers)
        return kt_fail_nomem(err);
    do {
        size_t count;
        kt_status rc =
            parse_row(&text, brokers + out->partition_count * out->replica_count, &count, err);
        if (rc == KT_OK && out->partition_count > 0 && count != out->replica_count)
            rc = kt_fail(err, KT_EINVAL, "the replication factor is %zu, but %zu for partition 0",
                         count, out->replica_count);
        if (rc != KT_OK) {
            kt_wrap(err, rc, "partition %zu", out->partition_count);
            kt_assignment_clear(out);
            return rc;
        }
        out->replica_count = count;
        out->partition_count++;
    } while (*text++ == ',');
    return KT_OK;
}

void kt_assignment_clear(kt_assignment *assignment)
{
    free((void *)assignment->brokers);
    *assignment = (kt_assignment){0};
}
