/*
 * The direct engine's slow questions to the cluster: metadata, producer ids and diagnosis. They
 * use connections of their own, so they neither wait behind records nor hold up the I/O thread.
 */
#pragma once

#include "producer/engine.h"
#include "transport/connection.h"

typedef struct kt_directory kt_directory;

/*
 * Looks the brokers up in ZooKeeper if the settings say so, but waits for none of them. It writes
 * to `wake_fd`, an eventfd, when it has news.
 */
kt_status kt_directory_open(const kt_settings *settings, kt_dialer *dialer, int wake_fd,
                            kt_directory **out, kt_error *err);
void kt_directory_close(kt_directory *directory); /* accepts NULL */

/* Any thread. The calls that block fail with KT_ECLOSED, now and from now on; the rest go on. */
void kt_directory_interrupt(kt_directory *directory);

/* Any thread but the I/O thread; these block, as the engine's calls of the same names. */
kt_status kt_directory_describe(kt_directory *directory, const kt_route *route, int timeout_ms,
                                kt_topology *out, kt_error *err);
kt_status kt_directory_connect(kt_directory *directory, kt_error *err);
kt_status kt_directory_explain_stall(kt_directory *directory, const char *topic, int timeout_ms,
                                     kt_error *err);
kt_status kt_directory_check_leaders(kt_directory *directory, const char *topic, int timeout_ms,
                                     kt_error *err);

/* The rest is for the I/O thread, and never blocks. */

/* Changes whenever a leader, an address or a topic's state does; cheap to ask on every turn. */
uint64_t kt_directory_version(const kt_directory *directory);

typedef struct {
    int32_t id; /* -1 when there is none */
    kt_address address;
} kt_leader;

/* The newest known. Fails only for what waiting cannot mend, such as KT_EDENIED. */
kt_status kt_directory_leader(kt_directory *directory, const kt_route *route, int32_t partition,
                              kt_leader *leader, kt_error *err);

/*
 * Asks for the topic's metadata soon, and for what kt_directory_explain needs. Wishes are merged,
 * and spaced by retry.backoff.ms. The answer writes to `wake_fd` even if it changes nothing.
 */
void kt_directory_refresh(kt_directory *directory, const kt_route *route);

/*
 * A fresh producer id, once. Until it has one it returns KT_ETIMEOUT and fetches it, with retries;
 * any other failure, such as KT_EDENIED, is given once and fails the records that wait.
 */
kt_status kt_directory_producer_id(kt_directory *directory, int64_t *id, int16_t *epoch,
                                   kt_error *err);

/* How the I/O thread's own connections fare, for diagnosis. */
void kt_directory_note_failure(kt_directory *directory, const kt_failure *failure);
void kt_directory_note_success(kt_directory *directory, const kt_address *address);

/* Words why that partition's records wait, from what is remembered; false if it knows no cause. */
bool kt_directory_explain(kt_directory *directory, const kt_route *route, int32_t partition,
                          kt_error *cause);
