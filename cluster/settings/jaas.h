/* The value of sasl.jaas.config: `LoginModule flag name="value" ... ;` */
#pragma once

#include <kt/config.h>

typedef struct {
    char *module; /* the class name */
    kt_config *options;
} kt_jaas;

/* Errors never quote the text, which holds passwords. Call kt_jaas_clear also on failure. */
kt_status kt_jaas_parse(const char *text, kt_jaas *out, kt_error *err);
void kt_jaas_clear(kt_jaas *jaas);
