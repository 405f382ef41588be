/* This broker's entry under /brokers/ids in ZooKeeper, kept there by a thread of its own. */
#pragma once

#include "broker/settings.h"

typedef struct kt_registration kt_registration;

/*
 * Blocks for the first attempt. An ensemble that belongs to another cluster is refused; one that
 * cannot be reached is only reported, and tried again. `ports` holds the bound port of each of the
 * settings' listeners. `settings` and `logger` must outlive the registration.
 */
kt_status kt_registration_start(const kt_broker_settings *settings, const int32_t *ports,
                                const char *cluster_id, const kt_logger *logger,
                                kt_registration **out, kt_error *err);

/* Removes the entry. Accepts NULL. */
void kt_registration_stop(kt_registration *registration);
