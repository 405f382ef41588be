/* Wakes a thread that waits on descriptors too. A ring is remembered until the bell is cleared. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef struct kt_bell kt_bell;

kt_status kt_bell_open(kt_bell **out, kt_error *err);
void kt_bell_close(kt_bell *bell); /* accepts NULL */

/* Any thread. Ringing a bell that is already rung costs no system call. */
void kt_bell_ring(kt_bell *bell);
bool kt_bell_rung(const kt_bell *bell);

/* Clear first, then look for work, then wait: no ring is missed in that order. */
void kt_bell_clear(kt_bell *bell);

/* Whether it was rung before the deadline (see base/clock.h). */
bool kt_bell_wait(const kt_bell *bell, int64_t deadline);

/* Readable while the bell is rung, for poll or an event loop. */
int kt_bell_fd(const kt_bell *bell);
