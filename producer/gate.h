/* Counts the calls that are inside a producer, so that close knows when none can touch it. */
#pragma once

#include <kt/common.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint inside;
    atomic_bool shut;
    unsigned forks; /* of this process's ancestry, when the gate was made */
    pthread_mutex_t lock;
    pthread_cond_t emptied;
} kt_gate;

/* Counted by a fork handler, because getpid would cost every send a system call. */
extern atomic_uint kt_forks;

void kt_gate_init(kt_gate *gate);
void kt_gate_destroy(kt_gate *gate);

/* KT_ESTATE in a forked child, which has none of the producer's threads and must touch nothing. */
kt_status kt_gate_check_process(const kt_gate *gate, kt_error *err);

/* Fails as kt_gate_enter would, but does not hold a close back. */
kt_status kt_gate_check(const kt_gate *gate, kt_error *err);

/* The same without the reason. */
static inline bool kt_gate_is_open(const kt_gate *gate)
{
    return gate->forks == atomic_load_explicit(&kt_forks, memory_order_relaxed) &&
           !atomic_load_explicit(&gate->shut, memory_order_relaxed);
}

/* KT_OK is paired with kt_gate_leave. Also KT_ECLOSED, and KT_ESTATE as above. */
kt_status kt_gate_enter(kt_gate *gate, kt_error *err);
void kt_gate_leave(kt_gate *gate);

void kt_gate_shut(kt_gate *gate);

/* After kt_gate_shut. */
void kt_gate_await_empty(kt_gate *gate);
