/*
 * Keeps a second process out of a folder. The lock ends with its process, however that ends. It
 * also ends when that process closes any descriptor of the lock file, so the holder makes neither
 * call again for the same folder.
 */
#pragma once

#include <kt/common.h>

#include <sys/types.h>

/* Locks `dir`/.lock; close `*fd` to unlock. The refusal names the process that holds it. */
kt_status kt_folder_lock(const char *dir, int *fd, kt_error *err);

/* The process that holds the lock: 0 for none, -1 for one whose id is not visible from here. */
pid_t kt_folder_lock_holder(const char *dir);
