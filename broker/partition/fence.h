/*
 * Keeps jobs out of a folder that is about to be renamed. Jobs name their files by path, and the
 * next topic of the same name has the same paths: a late job must not write into its folder.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t inside;
    atomic_bool shut; /* a long job may poll it */
} kt_fence;

#define KT_FENCE_OPEN ((kt_fence){.inside = PTHREAD_MUTEX_INITIALIZER})

/* On a worker. After true, do the work and leave. */
static inline bool kt_fence_enter(kt_fence *fence)
{
    pthread_mutex_lock(&fence->inside);
    if (!atomic_load(&fence->shut))
        return true;
    pthread_mutex_unlock(&fence->inside);
    return false;
}

static inline void kt_fence_leave(kt_fence *fence)
{
    pthread_mutex_unlock(&fence->inside);
}

/* On the loop. Waits for a job that is inside, but not for one that has yet to start. */
static inline void kt_fence_shut(kt_fence *fence)
{
    atomic_store(&fence->shut, true);
    pthread_mutex_lock(&fence->inside);
    pthread_mutex_unlock(&fence->inside);
}
