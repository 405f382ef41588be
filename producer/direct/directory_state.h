/*
 * What the directory's files share. Callers note what they want under `lock` and wake the thread,
 * which asks the cluster and never holds the lock while it resolves, connects or waits.
 */
#pragma once

#include "producer/direct/directory.h"
#include "producer/direct/directory_contacts.h"
#include "producer/direct/directory_map.h"

#include <stdatomic.h>

typedef enum {
    KT_ID_UNWANTED,
    KT_ID_WANTED,
    KT_ID_SETTLED /* an id or a failure waits to be taken */
} kt_id_stage;

struct kt_directory {
    const kt_settings *settings;
    kt_dialer *dialer;
    kt_watch watch;
    int news_fd;      /* the I/O thread's; borrowed */
    int work_fd;      /* wakes our thread */
    int interrupt_fd; /* readable from kt_directory_interrupt on */
    pthread_t thread;
    bool has_thread;
    atomic_uint_fast64_t version;
    atomic_bool connected; /* some contact is past its handshakes */
    atomic_bool interrupted;
    atomic_bool stopping;

    kt_contacts contacts; /* the thread's own */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t learnt;
    kt_map map;
    uint64_t serial;  /* of the latest Metadata request */
    uint64_t answers; /* how many were answered */
    int connect_waiters;
    bool wants_any_answer; /* one of those has had none yet */
    int64_t metadata_due;  /* when the earliest wish may be asked; KT_NEVER without one */
    size_t min_isr_wishes;
    struct {
        kt_id_stage stage;
        bool ever_wanted;
        int64_t due;
        int attempts;
        int64_t id;
        int16_t epoch;
        kt_error failure; /* its code is KT_OK with an id */
    } producer;
};

/* One kind of question. All of it runs on the thread, under the lock. */
typedef struct {
    int16_t api_key, min_version, max_version;
    /* When it should be asked, or KT_NEVER. */
    int64_t (*due)(const kt_directory *directory);
    /* Fills the request. Running out of memory shows in the arena. */
    void (*compose)(kt_directory *directory, kt_contact *contact, kt_arena *arena, void *request);
    /* `answer` is NULL if the broker lacks the request. A failure has another broker asked. */
    kt_status (*learn)(kt_directory *directory, kt_contact *contact, const void *answer,
                       int64_t now, kt_error *err);
} kt_errand;

extern const kt_errand kt_errand_metadata, kt_errand_producer_id, kt_errand_min_isr;

/* The thread; `arg` is the directory. */
void *kt_directory_run(void *arg);

/* Under the lock. An `urgent` wish is not spaced by retry.backoff.ms. */
void kt_directory_wish(kt_directory *directory, kt_map_topic *topic, bool urgent);
void kt_directory_wish_min_isr(kt_directory *directory, kt_map_topic *topic);
void kt_directory_wish_id(kt_directory *directory);
