/* kt_assign through the shared library, with the input and output of java/Assign.java. */
#include <kt/assignor.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST = 32, /* topics or members */
    MOST_PARTITIONS = 4096
};

static kt_status assign_line(char *line, kt_error *err)
{
    static kt_assignor_topic topics[MOST];
    static kt_assignor_member members[MOST];
    static const char *subscriptions[MOST][MOST];
    static int32_t owners[MOST_PARTITIONS];
    kt_assignor_group group = {sizeof group,   topics, 0, sizeof *topics, members, 0,
                               sizeof *members};
    size_t partitions = 0;

    for (char *word; (word = strsep(&line, " ")) && *word != '|';) {
        kt_assignor_topic *topic = &topics[group.topic_count++];
        topic->name = strsep(&word, ":");
        topic->partition_count = word ? strtoul(word, NULL, 10) : 0;
        partitions += topic->partition_count;
    }
    for (char *word; (word = strsep(&line, " \n")) && *word; group.member_count++) {
        const char **names = subscriptions[group.member_count];
        const char *id = strsep(&word, "/"), *instance = strsep(&word, "/");
        size_t count = 0;
        while (word)
            names[count++] = strsep(&word, ",");
        members[group.member_count] =
            (kt_assignor_member){id, instance && *instance ? instance : NULL, names, count};
    }

    for (unsigned assignor = 0; assignor <= KT_ASSIGNOR_ROUNDROBIN_1_1; assignor++) {
        kt_status rc = kt_assign((kt_assignor)assignor, &group, owners, partitions, err);
        if (rc != KT_OK)
            return rc;
        for (size_t i = 0; i < partitions; i++)
            printf("%d ", owners[i]);
        putchar('\n');
    }
    return KT_OK;
}

int main(void)
{
    static char line[1 << 16];
    kt_error err;
    while (fgets(line, sizeof line, stdin)) {
        if (assign_line(line, &err) != KT_OK) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
    }
    return 0;
}
