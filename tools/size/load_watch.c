#include "tools/size/load_watch.h"

#include "base/error.h"
#include "base/thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE_MS 20
#define MAX_THREADS 512
#define USER_TIME_FIELD 14 /* of a thread's stat line; system time follows */
#define COMPUTING_SHARE 0.75
#define BUSY_THREAD_SHARE 0.75
#define BUSY_MACHINE_SHARE 0.85
#define ACTIVE_SHARE 0.5 /* below this, a busy machine is not what the client waits for */

typedef struct {
    double idle;
    double total;
} machine_ticks;

typedef struct {
    long id;
    unsigned runnable; /* samples in which it ran, or waited for a processor */
} thread_tally;

struct kt_load_watch {
    pthread_t sampler;
    atomic_bool done;
    bool producing;
    machine_ticks at_start;

    /* The sampler's until it is joined. */
    unsigned samples;
    unsigned active; /* samples with any thread runnable */
    thread_tally threads[MAX_THREADS];
    size_t thread_count;
};

/* Leaves `text` empty on failure: threads end at any moment. */
static void read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : read(fd, text, size - 1);
    text[len > 0 ? len : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* The line is "cpu user nice system idle iowait irq softirq steal ...". */
static machine_ticks read_machine(void)
{
    char text[256];
    read_start("/proc/stat", text, sizeof text);
    machine_ticks ticks = {0};
    char *at = text + strcspn(text, " ");
    for (int field = 0; field < 8; field++) {
        double value = (double)strtoull(at, &at, 10);
        ticks.total += value;
        if (field == 3 || field == 4)
            ticks.idle += value;
    }
    return ticks;
}

/*
 * A producer's librdkafka thread polls without sleeping while its broker holds it back. That time
 * goes nearly half to system calls, while compressing and encrypting make almost none.
 */
static bool may_be_spinning(const char *stat, const char *name_end)
{
    if (!strstr(stat, "(rdk:broker"))
        return false;
    const char *at = name_end;
    for (int field = 2; at && field < USER_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return true;
    char *next;
    double user = (double)strtoull(at, &next, 10);
    double system = (double)strtoull(next, NULL, 10);
    return user <= COMPUTING_SHARE * (user + system);
}

/* The line is "id (name) state ...". */
static bool is_runnable(const kt_load_watch *watch, long id)
{
    char path[64];
    char text[256];
    (void)snprintf(path, sizeof path, "/proc/self/task/%ld/stat", id);
    read_start(path, text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return name_end && strncmp(name_end, ") R", 3) == 0 &&
           !(watch->producing && may_be_spinning(text, name_end));
}

static void count_runnable(kt_load_watch *watch, long id)
{
    size_t i = 0;
    while (i < watch->thread_count && watch->threads[i].id != id)
        i++;
    if (i == MAX_THREADS)
        return;
    if (i == watch->thread_count)
        watch->threads[watch->thread_count++].id = id;
    watch->threads[i].runnable++;
}

static void take_sample(kt_load_watch *watch, long own_id)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    bool active = false;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id > 0 && id != own_id && is_runnable(watch, id)) {
            count_runnable(watch, id);
            active = true;
        }
    }
    closedir(tasks);
    watch->samples++;
    watch->active += active;
}

static void *sample_until_done(void *argument)
{
    kt_load_watch *watch = argument;
    long own_id = gettid();
    while (!watch->done) {
        take_sample(watch, own_id);
        (void)poll(NULL, 0, SAMPLE_MS);
    }
    return NULL;
}

kt_status kt_load_watch_start(bool producing, kt_load_watch **out, kt_error *err)
{
    *out = NULL;
    kt_load_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return kt_fail_nomem(err);
    watch->producing = producing;
    watch->at_start = read_machine();
    kt_status rc = kt_thread_start(&watch->sampler, "load-watch", sample_until_done, watch, err);
    if (rc != KT_OK) {
        free(watch);
        return rc;
    }
    *out = watch;
    return KT_OK;
}

bool kt_load_watch_finish(kt_load_watch *watch)
{
    machine_ticks now = read_machine();
    watch->done = true;
    pthread_join(watch->sampler, NULL);

    double total = now.total - watch->at_start.total;
    double worked = total - (now.idle - watch->at_start.idle);
    bool busy = total > 0 && worked >= BUSY_MACHINE_SHARE * total &&
                watch->active >= ACTIVE_SHARE * watch->samples;
    for (size_t i = 0; i < watch->thread_count; i++)
        busy |= watch->threads[i].runnable >= BUSY_THREAD_SHARE * watch->samples;
    free(watch);
    return busy;
}
