#include "agent/sources/ip_filter.h"

#include "agent/sources/ip_rules.h"
#include "base/error.h"
#include "net/workers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOKUP_THREADS = 4,
    MAX_WAITING = 1024
};

struct kt_ip_filter {
    kt_ip_filter_options options;
    kt_ip_rules *rules;
    kt_workers *workers;
    size_t waiting;
    atomic_bool closing;
};

typedef struct {
    kt_job job;
    kt_ip_filter *filter;
    int fd;
    kt_endpoint peer;
    kt_peer_facts facts;
} lookup;

static void refuse(const kt_ip_filter *filter, int fd, const kt_endpoint *peer, const char *reason)
{
    filter->options.refused(filter->options.context, peer, reason);
    (void)close(fd);
}

static void carry_out(const kt_ip_filter *filter, kt_ip_verdict verdict, int fd,
                      const kt_endpoint *peer)
{
    if (verdict == KT_IP_ALLOW)
        filter->options.admitted(filter->options.context, fd, peer);
    else
        refuse(filter, fd, peer, "ipFilterRules deny it");
}

static void run_lookup(kt_job *job)
{
    lookup *l = (lookup *)job;
    if (atomic_load(&l->filter->closing))
        return;
    kt_host_name own = {0};
    l->facts.name = kt_peer_name(l->peer.host);
    l->facts.is_this_host = strcmp(l->peer.host, "127.0.0.1") == 0 ||
                            (gethostname(own.text, sizeof own.text - 1) == 0 &&
                             kt_name_has_address(own.text, l->peer.host));
}

static void finish_lookup(kt_job *job)
{
    lookup *l = (lookup *)job;
    kt_ip_filter *filter = l->filter;
    filter->waiting--;
    if (atomic_load(&filter->closing))
        (void)close(l->fd);
    else
        carry_out(filter, kt_ip_rules_judge(filter->rules, l->peer.host, &l->facts), l->fd,
                  &l->peer);
    free(l);
}

void kt_ip_filter_accept(void *context, int fd, const kt_endpoint *peer)
{
    kt_ip_filter *filter = context;
    kt_ip_verdict verdict = kt_ip_rules_judge(filter->rules, peer->host, NULL);
    if (verdict != KT_IP_NEEDS_FACTS) {
        carry_out(filter, verdict, fd, peer);
        return;
    }
    lookup *l = filter->waiting < MAX_WAITING ? malloc(sizeof *l) : NULL;
    if (!l) {
        refuse(filter, fd, peer, "too many clients are waiting for their names to be looked up");
        return;
    }
    *l = (lookup){.job = {.run = run_lookup, .finish = finish_lookup},
                  .filter = filter,
                  .fd = fd,
                  .peer = *peer};
    filter->waiting++;
    kt_workers_submit(filter->workers, &l->job);
}

kt_status kt_ip_filter_open(struct event_base *loop, const kt_ip_filter_options *options,
                            kt_ip_filter **out, kt_error *err)
{
    *out = NULL;
    kt_ip_filter *filter = calloc(1, sizeof *filter);
    if (!filter)
        return kt_fail_nomem(err);
    filter->options = *options;
    kt_status rc = kt_ip_rules_parse(options->rules, &filter->rules, err);
    if (rc == KT_OK)
        rc = kt_workers_open(loop, "kt-peer-name", LOOKUP_THREADS, &filter->workers, err);
    if (rc == KT_OK)
        *out = filter;
    else
        kt_ip_filter_close(filter);
    return rc;
}

void kt_ip_filter_close(kt_ip_filter *filter)
{
    if (!filter)
        return;
    atomic_store(&filter->closing, true);
    kt_workers_close(filter->workers);
    kt_ip_rules_free(filter->rules);
    free(filter);
}
