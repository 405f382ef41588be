#include "tools/produce/window.h"

#include "base/clock.h"
#include "base/thread.h"
#include "tools/common/signals.h"

#include <stdlib.h>

/* More than all the holds of a block's records, so that the count shows whether it is there. */
#define SENDER_HOLD ((size_t)KT_BLOCK_MAX_LINES + 1)

struct kt_window {
    pthread_mutex_t lock; /* guards all below, and the failed file */
    pthread_cond_t block_left;
    kt_block *oldest;
    kt_block *newest;
    size_t budget;
    size_t spent;
    uint64_t blocks_retired;
    kt_line_tally tally;
    kt_failed_file *failed;
};

kt_window *kt_window_new(size_t budget, kt_failed_file *failed)
{
    kt_window *window = calloc(1, sizeof *window);
    if (!window)
        return NULL;
    pthread_mutex_init(&window->lock, NULL);
    kt_cond_init(&window->block_left);
    window->budget = budget;
    window->failed = failed;
    return window;
}

void kt_window_free(kt_window *window)
{
    if (!window)
        return;
    pthread_cond_destroy(&window->block_left);
    pthread_mutex_destroy(&window->lock);
    free(window);
}

static bool has_room(const kt_window *window, size_t cost)
{
    return !window->oldest || window->spent + cost <= window->budget;
}

bool kt_window_await_room(kt_window *window, size_t cost, int64_t timeout_ms)
{
    int64_t deadline = kt_deadline(timeout_ms);
    pthread_mutex_lock(&window->lock);
    while (!has_room(window, cost) &&
           kt_cond_wait_until(&window->block_left, &window->lock, deadline))
        continue;
    bool room = has_room(window, cost);
    pthread_mutex_unlock(&window->lock);
    return room;
}

void kt_window_admit(kt_window *window, kt_block *block, size_t cost)
{
    block->window = window;
    block->cost = cost;
    atomic_store(&block->holds, SENDER_HOLD);

    pthread_mutex_lock(&window->lock);
    if (window->oldest)
        window->newest->next = block;
    else
        window->oldest = block;
    window->newest = block;
    window->spent += cost;
    pthread_mutex_unlock(&window->lock);
}

static void count_line(kt_line_tally *tally, const kt_block *block, size_t index)
{
    kt_line_fate fate = block->lines[index].fate;
    tally->lines[fate]++;
    if (tally->first_missing.input)
        tally->acknowledged_since += fate == KT_LINE_ACKNOWLEDGED;
    else if (fate != KT_LINE_ACKNOWLEDGED && fate != KT_LINE_REFUSED)
        tally->first_missing = kt_block_position(block, index);
}

static void retire(kt_window *window, kt_block *block)
{
    for (size_t i = 0; i < block->line_count; i++) {
        if (block->lines[i].fate == KT_LINE_BLANK)
            continue;
        bool ends_line = !kt_block_lacks_end(block, i);
        if (ends_line)
            count_line(&window->tally, block, i);
        if (window->failed && block->lines[i].fate != KT_LINE_ACKNOWLEDGED)
            kt_failed_file_write(window->failed, kt_block_text(block, i), ends_line);
    }
    if (window->failed && !kt_failed_file_flush(window->failed))
        kt_stop_request();
    window->oldest = block->next;
    window->spent -= block->cost;
    window->blocks_retired++;
    kt_block_free(block);
}

void kt_window_hold(kt_block *block, size_t count)
{
    atomic_fetch_add(&block->holds, count);
}

void kt_window_release(kt_block *block, size_t count)
{
    kt_window *window = block->window;
    size_t holds = atomic_load(&block->holds);
    if (count < holds && holds < SENDER_HOLD) { /* no other thread writes it any more */
        atomic_store_explicit(&block->holds, holds - count, memory_order_relaxed);
        return;
    }
    if (atomic_fetch_sub(&block->holds, count) != count)
        return;
    pthread_mutex_lock(&window->lock);
    while (window->oldest && atomic_load(&window->oldest->holds) == 0)
        retire(window, window->oldest);
    pthread_cond_signal(&window->block_left);
    pthread_mutex_unlock(&window->lock);
}

void kt_window_let_go(kt_block *block)
{
    kt_window_release(block, SENDER_HOLD);
}

kt_line_tally kt_window_tally(kt_window *window)
{
    pthread_mutex_lock(&window->lock);
    kt_line_tally tally = window->tally;
    pthread_mutex_unlock(&window->lock);
    return tally;
}

uint64_t kt_window_pulse(kt_window *window)
{
    pthread_mutex_lock(&window->lock);
    uint64_t pulse = 0;
    if (window->oldest)
        pulse = ((window->blocks_retired + 1) << 16) + atomic_load(&window->oldest->holds);
    pthread_mutex_unlock(&window->lock);
    return pulse;
}
