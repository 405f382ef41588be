/* The folder of a file channel: choosing it, keeping clear of Flume's data, and locking it. */
#pragma once

#include "base/buffer.h"

#include <kt/common.h>

#include <limits.h>

/*
 * Gives the one of `data_dirs` (with commas) that holds a channel, or else the first. Either
 * argument may be NULL, for Flume's default. It changes nothing. A failure names its property.
 */
kt_status kt_channel_folder_choose(const char *data_dirs, const char *checkpoint_dir,
                                   char dir[PATH_MAX], const char **property, kt_error *err);

/* Appends what realpath would give once `dir` had been created. */
void kt_channel_folder_resolve(const char *dir, kt_buffer *out);

typedef struct kt_channel_folder kt_channel_folder;

/* Creates `dir` if need be, and keeps out other processes and other channels. `owner` is kept. */
kt_status kt_channel_folder_claim(const char *dir, const char *owner, kt_channel_folder **out,
                                  kt_error *err);
void kt_channel_folder_release(kt_channel_folder *folder); /* accepts NULL */

/* The bytes that are free for us on its file system; INT64_MAX if that will not say. */
int64_t kt_channel_folder_space(const kt_channel_folder *folder);
