#include "net/workers.h"

#include "base/error.h"
#include "base/thread.h"

#include <errno.h>
#include <event2/event.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

STAILQ_HEAD(job_queue, kt_job);

struct kt_workers {
    /* The loop's alone. */
    const char *name;
    struct event *wake_event;
    size_t unfinished;
    size_t thread_count;
    size_t max_threads;

    int wake_fd; /* readable while `ran` has jobs */
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    struct job_queue waiting;
    struct job_queue ran;
    size_t busy; /* jobs waiting or running */
    bool closing;

    pthread_t threads[];
};

static void hand_back(kt_workers *workers, kt_job *job)
{
    pthread_mutex_lock(&workers->mutex);
    bool first = STAILQ_EMPTY(&workers->ran);
    STAILQ_INSERT_TAIL(&workers->ran, job, link);
    workers->busy--;
    pthread_mutex_unlock(&workers->mutex);
    if (first)
        (void)eventfd_write(workers->wake_fd, 1);
}

/* NULL once the pool closes. */
static kt_job *await_job(kt_workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    while (STAILQ_EMPTY(&workers->waiting) && !workers->closing)
        pthread_cond_wait(&workers->has_work, &workers->mutex);
    kt_job *job = STAILQ_FIRST(&workers->waiting);
    if (job)
        STAILQ_REMOVE_HEAD(&workers->waiting, link);
    pthread_mutex_unlock(&workers->mutex);
    return job;
}

static void *work(void *arg)
{
    kt_workers *workers = arg;
    for (kt_job *job; (job = await_job(workers));) {
        job->run(job);
        hand_back(workers, job);
    }
    return NULL;
}

static void finish_jobs(kt_workers *workers)
{
    eventfd_t wakes;
    (void)eventfd_read(workers->wake_fd, &wakes);

    struct job_queue ran = STAILQ_HEAD_INITIALIZER(ran);
    pthread_mutex_lock(&workers->mutex);
    STAILQ_CONCAT(&ran, &workers->ran);
    pthread_mutex_unlock(&workers->mutex);

    for (kt_job *job = STAILQ_FIRST(&ran), *next; job; job = next) {
        next = STAILQ_NEXT(job, link);
        workers->unfinished--;
        job->finish(job);
    }
}

static void on_wake(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    finish_jobs(arg);
}

kt_status kt_workers_open(struct event_base *loop, const char *name, size_t max_threads,
                          kt_workers **out, kt_error *err)
{
    *out = NULL;
    kt_workers *workers = calloc(1, sizeof *workers + max_threads * sizeof(pthread_t));
    if (!workers)
        return kt_fail_nomem(err);
    workers->name = name;
    workers->max_threads = max_threads;
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    STAILQ_INIT(&workers->waiting);
    STAILQ_INIT(&workers->ran);

    workers->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (workers->wake_fd >= 0)
        workers->wake_event =
            event_new(loop, workers->wake_fd, EV_READ | EV_PERSIST, on_wake, workers);
    if (!workers->wake_event || event_add(workers->wake_event, NULL) != 0) {
        kt_status rc = kt_fail_errno(err, errno, "cannot set up the %s threads", name);
        kt_workers_close(workers);
        return rc;
    }
    *out = workers;
    return KT_OK;
}

static void add_thread(kt_workers *workers)
{
    if (workers->thread_count < workers->max_threads &&
        kt_thread_start(&workers->threads[workers->thread_count], workers->name, work, workers,
                        NULL) == KT_OK)
        workers->thread_count++;
}

void kt_workers_submit(kt_workers *workers, kt_job *job)
{
    workers->unfinished++;
    pthread_mutex_lock(&workers->mutex);
    STAILQ_INSERT_TAIL(&workers->waiting, job, link);
    size_t busy = ++workers->busy;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_signal(&workers->has_work);

    if (busy > workers->thread_count)
        add_thread(workers);
    if (workers->thread_count == 0) {
        await_job(workers)->run(job);
        hand_back(workers, job);
    }
}

bool kt_workers_drain(kt_workers *workers)
{
    if (!workers || workers->unfinished == 0)
        return false;
    while (workers->unfinished > 0) {
        struct pollfd wake = {.fd = workers->wake_fd, .events = POLLIN};
        (void)poll(&wake, 1, -1);
        finish_jobs(workers);
    }
    return true;
}

void kt_workers_close(kt_workers *workers)
{
    if (!workers)
        return;
    (void)kt_workers_drain(workers);
    pthread_mutex_lock(&workers->mutex);
    workers->closing = true;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(&workers->has_work);
    for (size_t i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);

    if (workers->wake_event)
        event_free(workers->wake_event);
    if (workers->wake_fd >= 0)
        (void)close(workers->wake_fd);
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->mutex);
    free(workers);
}
