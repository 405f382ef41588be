/*
 * Threads for work that would stall an event loop. They start when first needed.
 * Call everything here on the loop's thread.
 */
#pragma once

#include <kt/common.h>

#include <stdbool.h>
#include <sys/queue.h>

struct event_base;

typedef struct kt_workers kt_workers;
typedef struct kt_job kt_job;

/* Usually the first member of the struct that the job works on. */
struct kt_job {
    void (*run)(kt_job *job);    /* on a worker; touches only what the job owns */
    void (*finish)(kt_job *job); /* on the loop, afterwards; may free or resubmit the job */
    STAILQ_ENTRY(kt_job) link;   /* the pool's */
};

/* `name` is the threads', and must outlive the pool. */
kt_status kt_workers_open(struct event_base *loop, const char *name, size_t max_threads,
                          kt_workers **out, kt_error *err);

/*
 * Jobs start in the order given. Each is run and finished exactly once, and never finished inside
 * this call. If no thread at all can be started, the job runs on the loop instead.
 */
void kt_workers_submit(kt_workers *workers, kt_job *job);

/*
 * Blocks until every job is finished, those that `finish` submits included. Returns whether there
 * were any. Accepts NULL.
 */
bool kt_workers_drain(kt_workers *workers);

/* Drains, then ends the threads. Accepts NULL. */
void kt_workers_close(kt_workers *workers);
