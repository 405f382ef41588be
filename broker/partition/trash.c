/* The folders of deleted partitions. A partition's own name ends in a digit, so none can clash. */
#include "base/clock.h"
#include "broker/partition/state.h"
#include "broker/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX "-delete"

typedef struct {
    kt_job job;
    kt_fs *fs;
    const kt_logger *logger;
    char *failure;
    char dir[];
} removal;

static void run_removal(kt_job *job)
{
    removal *self = (removal *)job;
    kt_error err;
    if (kt_fs_remove_dir(self->fs, self->dir, &err) != KT_OK)
        self->failure = strdup(err.message);
}

static void finish_removal(kt_job *job)
{
    removal *self = (removal *)job;
    if (self->failure)
        kt_log(self->logger, KT_LOG_WARNING, "%s; the next start tries again", self->failure);
    free(self->failure);
    free(self);
}

/* Without memory, the folder stays until the next start. */
static void remove_later(kt_partitions *set, const char *dir)
{
    size_t size = strlen(dir) + 1;
    removal *self = malloc(sizeof *self + size);
    if (!self)
        return;
    *self = (removal){.job = {.run = run_removal, .finish = finish_removal},
                      .fs = kt_storage_fs(set->storage),
                      .logger = set->broker->logger};
    memcpy(self->dir, dir, size);
    kt_workers_submit(set->broker->workers, &self->job);
}

void kt_trash_folder(kt_partitions *set, const char *dir)
{
    kt_fs *fs = kt_storage_fs(set->storage);
    char trash[PATH_MAX];
    snprintf(trash, sizeof trash, "%s/%" PRId64 ".%" PRIu64 SUFFIX, set->broker->settings->data_dir,
             kt_epoch_ms(), set->deleted_count++);
    int rc = fs->rename(fs, dir, trash);
    kt_error err;
    if (rc == 0)
        remove_later(set, trash);
    else if (rc != -ENOENT && kt_fs_remove_dir(fs, dir, &err) != KT_OK) /* renaming takes space */
        kt_log(set->broker->logger, KT_LOG_ERROR, "%s; remove it before using its name again",
               err.message);
}

static bool remove_if_trash(void *context, const char *name)
{
    kt_partitions *set = context;
    if (strcmp(name + strspn(name, "0123456789."), SUFFIX) == 0) {
        char dir[PATH_MAX];
        snprintf(dir, sizeof dir, "%s/%s", set->broker->settings->data_dir, name);
        remove_later(set, dir);
    }
    return true;
}

void kt_trash_empty(kt_partitions *set)
{
    kt_fs *fs = kt_storage_fs(set->storage);
    fs->list(fs, set->broker->settings->data_dir, remove_if_trash, set);
}
