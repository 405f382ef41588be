/*
 * Status codes, errors and the rules that every header shares.
 *
 * Arguments are borrowed for the length of the call unless a comment says otherwise. Structs grow
 * only at their end, so the library is always told the size that the caller compiled: in a leading
 * `size` member, or in an argument beside the array.
 */
#ifndef KT_COMMON_H
#define KT_COMMON_H

#include <stddef.h>
#include <stdint.h>

#define KT_VERSION "0.1.0"

#define KT_API __attribute__((visibility("default")))
#define KT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* A timeout that never expires. Every other timeout is in milliseconds. */
#define KT_FOREVER (-1)

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions add codes: treat an unknown one as a failure. */
typedef enum kt_status {
    KT_OK = 0,
    KT_EINVAL = 1,       /* a bad argument */
    KT_ENOMEM = 2,       /* out of memory */
    KT_ECONFIG = 3,      /* a property is wrong, or cannot be honoured */
    KT_ESTATE = 4,       /* not allowed here: inside a callback, or after fork */
    KT_ECLOSED = 5,      /* the producer is closed */
    KT_ETIMEOUT = 6,     /* a deadline passed */
    KT_EFULL = 7,        /* buffer.memory stayed full for max.block.ms */
    KT_EUNREACHABLE = 8, /* no connection to the cluster, or to the broker that is needed */
    KT_EAUTH = 9,        /* the TLS handshake or the SASL login failed */
    KT_EDENIED = 10,     /* the cluster's ACLs forbid it */
    KT_ENOTFOUND = 11,   /* no such topic, partition or group */
    KT_EEXIST = 12,      /* it exists already */
    KT_ETOOLARGE = 13,   /* over a size limit of the producer or the broker */
    KT_EREJECTED = 14,   /* the broker refused the record's contents */
    KT_EREPLICAS = 15,   /* the partition has no leader, or too few in-sync replicas */
    KT_EBROKER = 16,     /* any other error from the cluster */
    KT_EPLUGIN = 17,     /* a partitioner or interceptor failed */
    KT_EIO = 18,         /* a system call failed */
    KT_ECORRUPT = 19,    /* damaged data */
    KT_EUNSUPPORTED = 20 /* this build, or that peer, cannot do it */
} kt_status;

/* Filled in on failure. Every function that takes one also accepts NULL. */
typedef struct kt_error {
    kt_status code;
    char message[1020]; /* names the object, the cause and, where there is one, the remedy */
} kt_error;

/* Fills `err` and returns `code`; for partitioners and interceptors. */
KT_API kt_status kt_fail(kt_error *err, kt_status code, const char *format, ...) KT_PRINTF(3, 4);

/* The constant's name, such as "KT_ETIMEOUT". Never NULL. */
KT_API const char *kt_status_name(kt_status code);

/* The KT_VERSION of the library that is running. */
KT_API const char *kt_version(void);

#ifdef __cplusplus
}
#endif

#endif
