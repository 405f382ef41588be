#include "broker/data_folder.h"

#include "base/error.h"
#include "storage/lock.h"
#include "storage/state_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room in a path for a partition's folder and a segment's name. */
enum {
    MAX_PATH_BYTES = PATH_MAX - 2 * (NAME_MAX + 1)
};

/* Its version is that of the whole folder's layout. */
static const kt_state_format identity_format = {"KTID", 1, "data folder identity"};

static kt_status refuse_kafkas(const char *folder, kt_error *err)
{
    static const char *const marks[] = {"meta.properties", "__cluster_metadata-0",
                                        "recovery-point-offset-checkpoint"};
    for (size_t i = 0; i < KT_COUNT(marks); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, marks[i]);
        if (access(path, F_OK) == 0)
            return kt_fail(err, KT_ECONFIG,
                           "%s belongs to Apache Kafka (it holds %s), and kt-broker will not touch "
                           "it; set log.dirs to another folder",
                           folder, marks[i]);
    }
    return KT_OK;
}

static kt_status read_identity(kt_data_folder *folder, kt_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kt.identity", folder->path);
    kt_buffer stored = {0};
    uint32_t version = 0;
    uint8_t id[KT_ID_BYTES] = {0};
    kt_status status =
        kt_state_read(kt_fs_system(), path, &identity_format, &stored, &version, err);
    if (status == KT_OK && !version)
        status = kt_id_generate(id, err);
    else if (status == KT_OK && !kt_id_parse(stored.data, stored.len, id))
        status = kt_fail(err, KT_ECORRUPT, "%s does not hold a cluster id", path);
    kt_buffer_free(&stored);

    kt_id_format(id, folder->cluster_id);
    if (status == KT_ECORRUPT)
        return kt_wrap(
            err, status,
            "the cluster id is lost (remove the file to get a new one; topics are kept)");
    if (status != KT_OK || version)
        return status;
    return kt_state_write(kt_fs_system(), path, &identity_format, folder->cluster_id, KT_ID_CHARS,
                          err);
}

kt_status kt_data_folder_open(const char *path, kt_data_folder *folder, kt_error *err)
{
    *folder = (kt_data_folder){.lock_fd = -1};
    kt_status status = kt_fs_make_dirs(kt_fs_system(), path, err);
    if (status != KT_OK)
        return kt_wrap(err, status, "log.dirs");
    folder->path = realpath(path, NULL);
    if (!folder->path)
        return kt_fail_errno(err, errno, "log.dirs: %s", path);
    if (strlen(folder->path) > MAX_PATH_BYTES)
        return kt_fail(err, KT_ECONFIG, "log.dirs: the path is longer than %d bytes",
                       MAX_PATH_BYTES);

    status = refuse_kafkas(folder->path, err);
    if (status == KT_OK)
        status = kt_folder_lock(folder->path, &folder->lock_fd, err);
    if (status != KT_OK)
        return status;
    /* The lock file's length is the mark, since a full or failing disk can still change that. */
    if (ftruncate(folder->lock_fd, 1) != 0)
        return kt_fail_errno(err, errno, "cannot write %s/.lock", folder->path);
    return read_identity(folder, err);
}

void kt_data_folder_mark_clean(const kt_data_folder *folder)
{
    if (folder->path && folder->lock_fd >= 0 && ftruncate(folder->lock_fd, 0) != 0)
        return; /* the stop then counts as unclean, which errs on the safe side */
}

bool kt_data_folder_is_clean(const char *path)
{
    char lock[PATH_MAX];
    struct stat info;
    snprintf(lock, sizeof lock, "%s/.lock", path);
    return stat(lock, &info) == 0 && info.st_size == 0;
}

void kt_data_folder_close(kt_data_folder *folder)
{
    if (folder->path && folder->lock_fd >= 0)
        close(folder->lock_fd);
    free(folder->path);
    *folder = (kt_data_folder){0};
}
