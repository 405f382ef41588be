/*
 * Sends the records on stdin through libkt, and prints each one's report as it comes.
 *
 *   send_records single|batch [NAME=VALUE]...
 *
 * tests/support/records.py describes both kinds of line. `single` sends each line as it is read;
 * `batch` sends them all at the end, in one call that does not copy them.
 */
#include "driver.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_HEADERS 8

/* What a record points to. It is the record's tag, and is freed by its report. */
typedef struct {
    size_t number;
    kt_header headers[MAX_HEADERS];
    char text[];
} input_line;

static char *next_field(char **rest)
{
    require(*rest != NULL, "a line has too few fields");
    return strsep(rest, " ");
}

/* Decodes in place, and terminates the result so that it can serve as a name. */
static kt_bytes next_bytes(char **rest)
{
    char *field = next_field(rest);
    if (*field == '-')
        return kt_text(NULL);
    size_t len = strlen(field + 1) / 2;
    for (size_t i = 0; i < len; i++)
        field[i] = (char)strtol((char[]){field[2 * i + 1], field[2 * i + 2], '\0'}, NULL, 16);
    field[len] = '\0';
    return (kt_bytes){field, len};
}

static kt_record parse_record(const char *text, size_t number)
{
    size_t len = strcspn(text, "\n");
    input_line *line = calloc(1, sizeof *line + len + 1);
    require(line != NULL, "out of memory");
    line->number = number;
    char *rest = memcpy(line->text, text, len);

    kt_record record = {.headers = line->headers, .header_size = sizeof(kt_header), .tag = line};
    record.topic = next_field(&rest);
    int64_t timestamp = strtoll(next_field(&rest), NULL, 10);
    if (timestamp >= 0) {
        record.timestamp_ms = timestamp;
        record.flags = KT_RECORD_TIMESTAMP;
    }
    record.key = next_bytes(&rest);
    record.value = next_bytes(&rest);
    while (rest) {
        require(record.header_count < MAX_HEADERS, "too many headers");
        kt_header *header = &line->headers[record.header_count++];
        header->name = next_bytes(&rest).data;
        header->value = next_bytes(&rest);
    }
    return record;
}

static void print_report(void *context, const kt_report *report)
{
    (void)context;
    static const char *const outcomes[] = {"NOT_WRITTEN", "MAYBE_WRITTEN", "WRITTEN"};
    input_line *line = report->tag;
    printf("%zu %s %s %d %" PRId64 " %s\n", line->number, kt_status_name(report->status),
           outcomes[report->outcome], report->partition, report->offset, report->message);
    free(line);
}

static void send_singly(kt_producer *producer)
{
    char *text = NULL;
    size_t capacity = 0;
    for (size_t number = 0; getline(&text, &capacity, stdin) > 0; number++) {
        kt_record record = parse_record(text, number);
        kt_error err;
        kt_status rc = kt_producer_send(producer, &record, sizeof record, print_report, NULL, &err);
        require(rc == KT_OK, err.message);
    }
    free(text);
}

static void send_as_batch(kt_producer *producer)
{
    char *text = NULL;
    size_t capacity = 0;
    kt_record *records = NULL;
    size_t count = 0;
    for (; getline(&text, &capacity, stdin) > 0; count++) {
        if ((count & (count + 1)) == 0) { /* full at 0, 1, 3, 7, ... */
            kt_record *grown = reallocarray(records, 2 * count + 1, sizeof *records);
            require(grown != NULL, "out of memory");
            records = grown;
        }
        records[count] = parse_record(text, count);
    }
    kt_error err;
    kt_status rc = kt_producer_send_batch(producer, records, count, sizeof *records,
                                          KT_SEND_NO_COPY, print_report, NULL, NULL, &err);
    require(rc == KT_OK, err.message);
    free(records);
    free(text);
}

int main(int argc, char **argv)
{
    require(argc >= 2, "usage: send_records single|batch [NAME=VALUE]...");
    setvbuf(stdout, NULL, _IOLBF, 0);
    kt_producer *producer = open_producer(NULL, KT_LOG_INFO, argv + 2);
    if (strcmp(argv[1], "batch") == 0)
        send_as_batch(producer);
    else
        send_singly(producer);
    kt_producer_free(producer);
    return 0;
}
