/*
 * librdkafka uses C11 threads, which ThreadSanitizer does not intercept: it crashes in a thread
 * that it did not see start. Linked into a test, these stand in for glibc's, by way of pthreads.
 */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr) */

static int result_of(int error)
{
    switch (error) {
    case 0:
        return thrd_success;
    case ETIMEDOUT:
        return thrd_timedout;
    default:
        return thrd_error;
    }
}

typedef struct {
    thrd_start_t run;
    void *arg;
} launch;

static void *trampoline(void *arg)
{
    launch job = *(launch *)arg;
    free(arg);
    return (void *)(intptr_t)job.run(job.arg);
}

int thrd_create(thrd_t *thread, thrd_start_t run, void *arg)
{
    launch *job = malloc(sizeof *job);
    if (!job)
        return thrd_nomem;
    *job = (launch){run, arg};
    return result_of(pthread_create(thread, NULL, trampoline, job));
}

int thrd_join(thrd_t thread, int *result)
{
    void *value = NULL;
    int error = pthread_join(thread, &value);
    if (result)
        *result = (int)(intptr_t)value;
    return result_of(error);
}

int mtx_lock(mtx_t *mutex)
{
    return result_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return result_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *cond, mtx_t *mutex)
{
    return result_of(pthread_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *until)
{
    return result_of(
        pthread_cond_timedwait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, until));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr) */
#pragma GCC visibility pop

/* librdkafka is not instrumented, so its atomics are invisible and its own accesses look racy. */
#pragma GCC visibility push(default)
const char *__tsan_default_suppressions(void); /* NOLINT */
const char *__tsan_default_suppressions(void)  /* NOLINT */
{
    return "called_from_lib:librdkafka.so\n";
}
#pragma GCC visibility pop
