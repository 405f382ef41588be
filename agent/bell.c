#include "agent/bell.h"

#include "base/clock.h"
#include "base/error.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct kt_bell {
    pthread_mutex_t lock; /* keeps the flag and the descriptor in step */
    atomic_bool rung;
    int fd;
};

kt_status kt_bell_open(kt_bell **out, kt_error *err)
{
    *out = NULL;
    kt_bell *bell = calloc(1, sizeof *bell);
    if (!bell)
        return kt_fail_nomem(err);
    bell->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell->fd < 0) {
        kt_status rc = kt_fail_errno(err, errno, "cannot create an eventfd");
        free(bell);
        return rc;
    }
    pthread_mutex_init(&bell->lock, NULL);
    *out = bell;
    return KT_OK;
}

void kt_bell_close(kt_bell *bell)
{
    if (!bell)
        return;
    pthread_mutex_destroy(&bell->lock);
    (void)close(bell->fd);
    free(bell);
}

void kt_bell_ring(kt_bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    if (!atomic_exchange(&bell->rung, true))
        (void)eventfd_write(bell->fd, 1);
    pthread_mutex_unlock(&bell->lock);
}

bool kt_bell_rung(const kt_bell *bell)
{
    return bell->rung;
}

void kt_bell_clear(kt_bell *bell)
{
    eventfd_t rings;
    pthread_mutex_lock(&bell->lock);
    if (atomic_exchange(&bell->rung, false))
        (void)eventfd_read(bell->fd, &rings);
    pthread_mutex_unlock(&bell->lock);
}

bool kt_bell_wait(const kt_bell *bell, int64_t deadline)
{
    struct pollfd ring = {.fd = bell->fd, .events = POLLIN};
    while (!bell->rung && kt_now_ms() < deadline)
        (void)poll(&ring, 1, kt_time_left(deadline, INT_MAX));
    return bell->rung;
}

int kt_bell_fd(const kt_bell *bell)
{
    return bell->fd;
}
