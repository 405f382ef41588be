#include "base/thread.h"

#include "base/clock.h"
#include "base/error.h"

#include <signal.h>

kt_status kt_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg,
                          kt_error *err)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return kt_fail_errno(err, failure, "cannot start thread %s", name);
    pthread_setname_np(*thread, name);
    return KT_OK;
}

void kt_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attr;
    pthread_condattr_init(&attr);
    pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attr);
    pthread_condattr_destroy(&attr);
}

bool kt_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    if (deadline == KT_NEVER)
        return pthread_cond_wait(cond, mutex) == 0;
    if (deadline <= kt_now_ms())
        return false;
    struct timespec until = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
    return pthread_cond_timedwait(cond, mutex, &until) == 0;
}
