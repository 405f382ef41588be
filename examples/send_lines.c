/*
 * Sends each line of a file as a record.
 *
 *   send_lines localhost:9092 first access.log [producer.properties]
 */
#define _POSIX_C_SOURCE 200809L

#include <kt/kt.h>

#include <stdio.h>
#include <stdlib.h>

/* Runs on the library's thread. main reads the count only after the close. */
static void count_failure(void *failures, const kt_report *report)
{
    if (report->status != KT_OK && (*(long *)failures)++ == 0)
        fprintf(stderr, "%s\n", report->message);
}

static kt_status open_producer(const char *servers, const char *properties, kt_producer **producer,
                               kt_error *err)
{
    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail(err, KT_ENOMEM, "out of memory");
    kt_status rc = properties ? kt_config_load(config, properties, err) : KT_OK;
    if (rc == KT_OK)
        rc = kt_config_set(config, "bootstrap.servers", servers, err);
    if (rc == KT_OK)
        rc = kt_producer_open(config, producer, err);
    kt_config_free(config);
    return rc;
}

static kt_status send_lines(kt_producer *producer, const char *topic, FILE *file, long *failures,
                            kt_error *err)
{
    kt_record record;
    memset(&record, 0, sizeof record);
    record.topic = topic;

    kt_status rc = KT_OK;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t len;
    while (rc == KT_OK && (len = getline(&line, &capacity, file)) > 0) {
        record.value.data = line;
        record.value.len = (size_t)len - (line[len - 1] == '\n');
        rc = kt_producer_send(producer, &record, sizeof record, count_failure, failures, err);
    }
    free(line);
    return rc == KT_OK && !feof(file) ? kt_fail(err, KT_EIO, "cannot read the file") : rc;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 5) {
        fprintf(stderr, "usage: %s SERVERS TOPIC FILE [PROPERTIES]\n", argv[0]);
        return 2;
    }
    FILE *file = fopen(argv[3], "r");
    if (!file) {
        perror(argv[3]);
        return 1;
    }

    kt_error err;
    kt_producer *producer = NULL;
    long failures = 0;
    kt_status rc = open_producer(argv[1], argc == 5 ? argv[4] : NULL, &producer, &err);
    if (rc == KT_OK)
        rc = send_lines(producer, argv[2], file, &failures, &err);
    kt_producer_free(producer); /* waits for every report */
    fclose(file);

    if (rc != KT_OK)
        fprintf(stderr, "%s\n", err.message);
    if (failures > 0)
        fprintf(stderr, "%ld records failed\n", failures);
    return rc != KT_OK || failures > 0;
}
