/* The little that pthreads lacks. */
#pragma once

#include <kt/common.h>

#include <pthread.h>
#include <stdalign.h>
#include <stdbool.h>

/* How far apart to keep what different threads write: x86-64 fetches its lines in pairs. */
enum {
    KT_CACHE_LINE = 128
};

/* Starts a thread with every signal blocked, so that handlers run on the application's threads. */
kt_status kt_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg,
                          kt_error *err);

/* A condition variable on the monotonic clock, for kt_cond_wait_until. */
void kt_cond_init(pthread_cond_t *cond);

/* One wait, which may wake early. False once the deadline (see base/clock.h) has passed. */
bool kt_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline);
