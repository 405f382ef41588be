/* What to do about each error code in a Produce answer. The classes are the Java client's. */
#pragma once

typedef enum {
    KT_REMEDY_NONE,      /* the batch fails */
    KT_REMEDY_ACCEPT,    /* it is in the log */
    KT_REMEDY_RETRY,     /* Java's RetriableException */
    KT_REMEDY_REFRESH,   /* its InvalidMetadataException: retry, and ask who leads */
    KT_REMEDY_SPLIT,     /* retry in halves */
    KT_REMEDY_NEW_EPOCH, /* the broker expects another sequence; retry from 0 */
    KT_REMEDY_NEW_ID,    /* the batch fails, and its producer id is of no more use */
} kt_remedy;

kt_remedy kt_remedy_for(int error_code);
