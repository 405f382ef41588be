/* The input is a command line for kt-topics, one argument a line. No cluster is contacted. */
#include "base/error.h"
#include "tools/topics/assignment.h"
#include "tools/topics/request.h"
#include "tools/topics/selection.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ARGUMENTS = 64,
};

/* Holds a row of the right length for every partition, or the sanitizer sees the overrun. */
static void check_assignment(const char *text)
{
    kt_assignment assignment;
    if (kt_assignment_parse(text, &assignment, NULL) != KT_OK)
        return;
    for (size_t i = 0; i < assignment.partition_count * assignment.replica_count; i++) {
        if (assignment.brokers[i] < 0)
            abort();
    }
    kt_assignment_clear(&assignment);
}

/* A plain name must never choose another topic for deletion. */
static void check_selection(const char *text)
{
    static kt_topic_info topics[] = {{.name = "a-b"}, {.name = "a.b"}, {.name = "b"}};
    kt_topology topology = {.topics = topics, .topic_count = KT_COUNT(topics)};
    kt_topic_selection selection;
    kt_topics_select(&topology, &(kt_topic_query){.text = text, .destructive = true}, &selection,
                     NULL);
    for (size_t i = 0; i < selection.count; i++) {
        if (kt_topic_name_check(text, NULL) == KT_OK && strcmp(selection.names[i], text) != 0)
            abort();
    }
    kt_topic_selection_clear(&selection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = strndup((const char *)data, size);
    char *argv[MAX_ARGUMENTS] = {"kt-topics"};
    int argc = 1;
    for (char *rest = line; rest && argc < MAX_ARGUMENTS;)
        argv[argc++] = strsep(&rest, "\n");
    check_assignment(argv[argc - 1]);
    check_selection(argv[argc - 1]);

    kt_topics_request request = {0};
    kt_standard_options standard;
    kt_error err = {0};
    kt_status rc = kt_options_parse(&kt_topics_command, argc, argv, &request, &standard, &err);
    if (rc == KT_OK)
        rc = kt_topics_request_check(&request, &err);
    if (rc != KT_OK && (rc != KT_EINVAL || !err.message[0]))
        abort();
    kt_topics_request_clear(&request);
    kt_options_free(&kt_topics_command, &request);
    free(line);
    return 0;
}
