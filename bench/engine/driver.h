/* The C contenders of `bench/run engine`. ktbench/engine/drivers.py describes the dialogue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KEY_LEN = 10,
    RUN_LEN = 200 /* records between two looks at the clock, and in one batch call */
};

typedef struct {
    char key[KEY_LEN];
    char *value;
} sample;

typedef struct {
    const char *bootstrap;
    const char *topic;
    int32_t partitions;
    size_t value_len;
    bool keyed;
    char **properties; /* name, value, name, value, NULL */
    sample *samples;   /* a whole number of runs */
    size_t sample_count;
} job;

/* One way to send. A process has one open at a time, and any failure ends the process. */
typedef struct {
    const char *name;
    void (*open)(const job *work);
    /* Sends up to RUN_LEN records. Several threads may call it at once, except on `bare`. */
    void (*send)(const job *work, sample *samples, size_t count);
    /* Sends a record whose report calls stop_watch(watch). NULL if latency is not measured. */
    void (*send_timed)(const job *work, sample *record, int64_t *watch);
    /* Waits for every report, and returns the records acknowledged since `open`. */
    int64_t (*flush)(void);
    void (*close)(void);
} sender;

extern const sender bare_sender, producev_sender, produce_batch_sender, single_sender, batch_sender;

_Noreturn void die(const char *message);

/* Zeroed memory, or death. */
void *allocate(size_t count, size_t size);

/* Turns the time of a send into the nanoseconds since. */
void stop_watch(int64_t *watch);
