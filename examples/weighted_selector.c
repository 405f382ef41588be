/*
 * A selector for kt-agent's load_balance groups that gives each member batches by its weight.
 *
 *   cc -shared -fPIC $(pkg-config --cflags kt) weighted_selector.c -o weighted_selector.so
 *
 *   a1.sinkgroups.g1.processor.selector = ./weighted_selector.so
 *   a1.sinkgroups.g1.processor.selector.weight.k1 = 3
 */
#include <kt/kt.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long weight;
    long credit; /* grows by the weight at each choice; the richest member is chosen, and pays */
} share;

static kt_status configure(const kt_config *config, const char *const *members, size_t count,
                           void **state, kt_error *err)
{
    share *shares = (share *)calloc(count, sizeof *shares);
    if (!shares)
        return kt_fail(err, KT_ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) {
        char name[256];
        (void)snprintf(name, sizeof name, "weight.%s", members[i]);
        const char *text = kt_config_get(config, name);
        char *end;
        shares[i].weight = strtol(text ? text : "1", &end, 10);
        if (*end || shares[i].weight < 1 || shares[i].weight > 1000) {
            free(shares);
            return kt_fail(err, KT_ECONFIG, "%s must be from 1 to 1000", name);
        }
    }
    *state = shares;
    return KT_OK;
}

static size_t choose(void *state, const bool *eligible, size_t count)
{
    share *shares = (share *)state;
    size_t richest = count;
    long total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!eligible[i])
            continue;
        shares[i].credit += shares[i].weight;
        total += shares[i].weight;
        if (richest == count || shares[i].credit > shares[richest].credit)
            richest = i;
    }
    shares[richest].credit -= total;
    return richest;
}

const kt_sink_selector *kt_sink_selector_plugin_v1(void)
{
    static const kt_sink_selector selector = {
        .size = sizeof selector,
        .configure = configure,
        .choose = choose,
        .close = free,
    };
    return &selector;
}
