/* This broker's entry under /brokers/ids in ZooKeeper, kept there by a thread of its own. */
#pragma once

#include "broker/settings.h"

typedef struct kt_registration kt_registration;

/*
 * Blocks until registered; call it once the listeners are bound, and only with zookeeper.connect
 * set. `ports` holds the bound port of each of the settings' listeners. Refuses an ensemble that
 * belongs to another cluster. `logger` must outlive the registration.
 */
kt_status kt_registration_start(const kt_broker_settings *settings, const int32_t *ports,
                                const char *cluster_id, const kt_logger *logger,
                                kt_registration **out, kt_error *err);

/* Removes the entry. Accepts NULL. */
void kt_registration_stop(kt_registration *registration);
