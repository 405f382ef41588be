#include "producer/gate.h"

atomic_uint kt_forks;

static void count_fork(void)
{
    atomic_fetch_add(&kt_forks, 1);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

void kt_gate_init(kt_gate *gate)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    atomic_init(&gate->inside, 0);
    atomic_init(&gate->shut, false);
    gate->forks = atomic_load(&kt_forks);
    pthread_mutex_init(&gate->lock, NULL);
    pthread_cond_init(&gate->emptied, NULL);
}

void kt_gate_destroy(kt_gate *gate)
{
    pthread_cond_destroy(&gate->emptied);
    pthread_mutex_destroy(&gate->lock);
}

kt_status kt_gate_check_process(const kt_gate *gate, kt_error *err)
{
    if (gate->forks == atomic_load_explicit(&kt_forks, memory_order_relaxed))
        return KT_OK;
    return kt_fail(err, KT_ESTATE, "a producer does not survive fork; open a new one in the child");
}

static kt_status fail_closed(kt_error *err)
{
    return kt_fail(err, KT_ECLOSED, "the producer is closed");
}

kt_status kt_gate_check(const kt_gate *gate, kt_error *err)
{
    kt_status rc = kt_gate_check_process(gate, err);
    return rc == KT_OK && atomic_load(&gate->shut) ? fail_closed(err) : rc;
}

kt_status kt_gate_enter(kt_gate *gate, kt_error *err)
{
    kt_status rc = kt_gate_check_process(gate, err);
    if (rc != KT_OK)
        return rc;
    /* Counting first means that a close either sees this call or is seen by it. */
    atomic_fetch_add(&gate->inside, 1);
    if (!atomic_load(&gate->shut))
        return KT_OK;
    kt_gate_leave(gate);
    return fail_closed(err);
}

void kt_gate_leave(kt_gate *gate)
{
    if (atomic_fetch_sub(&gate->inside, 1) > 1 || !atomic_load(&gate->shut))
        return;
    pthread_mutex_lock(&gate->lock);
    pthread_cond_broadcast(&gate->emptied);
    pthread_mutex_unlock(&gate->lock);
}

void kt_gate_shut(kt_gate *gate)
{
    atomic_store(&gate->shut, true);
}

void kt_gate_await_empty(kt_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    while (atomic_load(&gate->inside))
        pthread_cond_wait(&gate->emptied, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
}
