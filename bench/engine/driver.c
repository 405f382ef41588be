/* Reads jobs from stdin, and sends each one's records for as long as it says. */
#include "bench/engine/driver.h"

#include "base/clock.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    POOL_LEN = 4000000,
    MOST_THREADS = 16,
    MOST_WORDS = 128
};

/* The words of a job's line. */
enum {
    MODE,
    BOOTSTRAP,
    TOPIC,
    PARTITIONS,
    VALUE_LEN,
    KEYED,
    THREADS,
    RATE,
    WARM_MS,
    TIMED_MS,
    PROPERTIES
};

typedef struct {
    const sender *how;
    job work;
    long threads;
    long rate; /* records a second; 0 for as many as possible */
} plan;

typedef struct {
    const plan *plan;
    int64_t deadline_ns;
    size_t first;
    int64_t sent;
    pthread_t thread;
} worker;

typedef struct {
    int64_t sent, acknowledged, p50_ns, p99_ns;
} outcome;

static char pool[POOL_LEN];

void die(const char *message)
{
    fprintf(stderr, "engine_driver: %s\n", message);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        die("out of memory");
    return memory;
}

void stop_watch(int64_t *watch)
{
    *watch = kt_now_ns() - *watch;
}

static void *send_until_deadline(void *context)
{
    worker *self = context;
    const job *work = &self->plan->work;
    size_t at = self->first;
    int64_t sent = 0;
    do {
        self->plan->how->send(work, work->samples + at, RUN_LEN);
        sent += RUN_LEN;
        at = (at + RUN_LEN) % work->sample_count;
    } while (kt_now_ns() < self->deadline_ns);
    self->sent = sent;
    return NULL;
}

static outcome flood(const plan *p, long ms)
{
    worker workers[MOST_THREADS];
    int64_t deadline_ns = kt_now_ns() + ms * 1000000;
    size_t runs = p->work.sample_count / RUN_LEN;
    for (long i = 0; i < p->threads; i++) {
        size_t first = runs * (size_t)i / (size_t)p->threads * RUN_LEN;
        workers[i] = (worker){.plan = p, .deadline_ns = deadline_ns, .first = first};
        if (pthread_create(&workers[i].thread, NULL, send_until_deadline, &workers[i]))
            die("cannot start a thread");
    }
    outcome result = {0};
    for (long i = 0; i < p->threads; i++) {
        pthread_join(workers[i].thread, NULL);
        result.sent += workers[i].sent;
    }
    result.acknowledged = p->how->flush();
    return result;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Keeps to its timetable whether or not earlier records have been answered. */
static outcome trickle(const plan *p, long ms)
{
    size_t count = (size_t)(p->rate * ms / 1000) + 1;
    int64_t *watches = allocate(count, sizeof *watches);
    int64_t due_ns = kt_now_ns();
    for (size_t i = 0; i < count; i++) {
        due_ns += 1000000000 / p->rate;
        struct timespec due = {due_ns / 1000000000, due_ns % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        watches[i] = kt_now_ns();
        p->how->send_timed(&p->work, &p->work.samples[i % p->work.sample_count], &watches[i]);
    }
    outcome result = {.sent = (int64_t)count, .acknowledged = p->how->flush()};
    qsort(watches, count, sizeof *watches, ascending);
    result.p50_ns = watches[count / 2];
    result.p99_ns = watches[count * 99 / 100];
    free(watches);
    return result;
}

static const sender *find_sender(const char *name)
{
    const sender *all[] = {&bare_sender, &producev_sender, &produce_batch_sender, &single_sender,
                           &batch_sender};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    }
    die("unknown mode");
}

static long number(const char *word, long least, long most)
{
    char *end = NULL;
    long value = strtol(word, &end, 10);
    if (*end || value < least || value > most)
        die("a number of the job is out of range");
    return value;
}

static void cut_samples(job *work)
{
    work->sample_count = POOL_LEN / work->value_len / RUN_LEN * RUN_LEN;
    work->samples = allocate(work->sample_count, sizeof *work->samples);
    for (size_t i = 0; i < work->sample_count; i++) {
        char key[32];
        snprintf(key, sizeof key, "key%07zu", i);
        memcpy(work->samples[i].key, key, KEY_LEN);
        work->samples[i].value = pool + i * work->value_len;
    }
}

static plan read_plan(char **words)
{
    plan p = {.how = find_sender(words[MODE]),
              .work = {.bootstrap = words[BOOTSTRAP],
                       .topic = words[TOPIC],
                       .partitions = (int32_t)number(words[PARTITIONS], 1, 1000),
                       .value_len = (size_t)number(words[VALUE_LEN], 1, POOL_LEN / RUN_LEN),
                       .keyed = number(words[KEYED], 0, 1),
                       .properties = words + PROPERTIES},
              .threads = number(words[THREADS], 1, MOST_THREADS),
              .rate = number(words[RATE], 0, 1000000)};
    if (p.rate && !p.how->send_timed)
        die("this mode does not measure latency");
    cut_samples(&p.work);
    return p;
}

static void await_line(void)
{
    char line[16];
    if (!fgets(line, sizeof line, stdin))
        die("the harness has gone");
}

static void tell(outcome result)
{
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", result.sent, result.acknowledged,
           result.p50_ns, result.p99_ns);
    fflush(stdout);
}

static void run_job(char **words)
{
    plan p = read_plan(words);
    outcome (*phase)(const plan *, long) = p.rate ? trickle : flood;
    p.how->open(&p.work);
    p.how->send(&p.work, p.work.samples, 1);
    tell((outcome){.sent = 1, .acknowledged = p.how->flush()});
    for (int ms = WARM_MS; ms <= TIMED_MS; ms++) {
        await_line();
        tell(phase(&p, number(words[ms], 0, 3600000)));
    }
    await_line();
    p.how->close();
    free(p.work.samples);
    tell((outcome){0});
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file || fread(pool, 1, sizeof pool, file) != sizeof pool)
        die("usage: engine_driver POOL, a file of 4,000,000 bytes");
    fclose(file);

    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        char *words[MOST_WORDS + 1] = {0};
        char *rest = line;
        size_t count = 0;
        while (count < MOST_WORDS && (words[count] = strtok_r(rest, " \n", &rest)))
            count++;
        if (count < PROPERTIES || (count - PROPERTIES) % 2)
            die("a job lacks a word");
        run_job(words);
    }
    return 0;
}
