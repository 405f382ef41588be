#include "net/workers.h"

#include <event2/event.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    struct event_base *loop;
    kt_workers *workers;
} rig;

typedef struct {
    kt_job job;
    kt_workers *workers;
    pthread_barrier_t *meeting; /* to wait at while running, if any */
    int repeats;
    int runs;
    int finishes;
    pthread_t ran_on;
} counted_job;

static void run_counted(kt_job *job)
{
    counted_job *counted = (counted_job *)job;
    if (counted->meeting)
        pthread_barrier_wait(counted->meeting);
    counted->runs++;
    counted->ran_on = pthread_self();
}

static void finish_counted(kt_job *job)
{
    counted_job *counted = (counted_job *)job;
    assert_int_equal(++counted->finishes, counted->runs);
    if (counted->finishes <= counted->repeats)
        kt_workers_submit(counted->workers, job);
}

static rig open_rig(size_t threads)
{
    rig made = {.loop = event_base_new()};
    assert_int_equal(kt_workers_open(made.loop, "test", threads, &made.workers, NULL), KT_OK);
    return made;
}

static void close_rig(const rig *used)
{
    kt_workers_close(used->workers);
    event_base_free(used->loop);
}

static void submit(const rig *used, counted_job *counted)
{
    counted->job = (kt_job){.run = run_counted, .finish = finish_counted};
    counted->workers = used->workers;
    kt_workers_submit(used->workers, &counted->job);
}

static void a_job_runs_elsewhere_and_finishes_on_the_loop(void **state)
{
    (void)state;
    rig used = open_rig(2);
    counted_job job = {0};
    submit(&used, &job);
    assert_int_equal(job.finishes, 0);
    while (job.finishes == 0)
        assert_int_equal(event_base_loop(used.loop, EVLOOP_ONCE), 0);
    assert_false(pthread_equal(job.ran_on, pthread_self()));
    assert_false(kt_workers_drain(used.workers));
    close_rig(&used);
}

static void jobs_run_side_by_side(void **state)
{
    (void)state;
    rig used = open_rig(3);
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, 3);
    counted_job jobs[] = {{.meeting = &meeting}, {.meeting = &meeting}, {.meeting = &meeting}};
    for (size_t i = 0; i < 3; i++)
        submit(&used, &jobs[i]);
    assert_true(kt_workers_drain(used.workers));
    close_rig(&used);
    pthread_barrier_destroy(&meeting);
}

static void closing_finishes_every_job_and_its_repeats(void **state)
{
    (void)state;
    enum {
        JOBS = 200,
        REPEATS = 20
    };
    rig used = open_rig(4);
    counted_job jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++) {
        jobs[i] = (counted_job){.repeats = REPEATS};
        submit(&used, &jobs[i]);
    }
    close_rig(&used);
    for (size_t i = 0; i < JOBS; i++)
        assert_int_equal(jobs[i].finishes, REPEATS + 1);
}

static void without_threads_the_loop_does_the_work(void **state)
{
    (void)state;
    rig used = open_rig(0);
    counted_job job = {.repeats = 2};
    submit(&used, &job);
    assert_int_equal(job.finishes, 0);
    close_rig(&used);
    assert_int_equal(job.finishes, 3);
    assert_true(pthread_equal(job.ran_on, pthread_self()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_runs_elsewhere_and_finishes_on_the_loop),
        cmocka_unit_test(jobs_run_side_by_side),
        cmocka_unit_test(closing_finishes_every_job_and_its_repeats),
        cmocka_unit_test(without_threads_the_loop_does_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
