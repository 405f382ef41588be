/* The folder that holds everything a broker stores: its lock, identity and format version. */
#pragma once

#include "broker/random_id.h"

#include <stdbool.h>

typedef struct {
    char *path; /* absolute */
    char cluster_id[KT_ID_CHARS + 1];
    int lock_fd;
} kt_data_folder;

/*
 * Creates the folder if need be, and locks it for as long as this descriptor stays open. Refuses
 * one that is in use, is Apache Kafka's, or was written by a newer version.
 */
kt_status kt_data_folder_open(const char *path, kt_data_folder *folder, kt_error *err);

/* Leaves word, for whoever asked the broker to stop, that everything is on disk. */
void kt_data_folder_mark_clean(const kt_data_folder *folder);

/* Whether the last broker left that word. */
bool kt_data_folder_is_clean(const char *path);

/* Accepts a zeroed one, and one that failed to open. */
void kt_data_folder_close(kt_data_folder *folder);
