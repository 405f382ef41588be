/* The TAILDIR source: its properties and its loop. The machinery is in taildir/. */
#include "agent/sources/taildir/tail.h"
#include "base/clock.h"
#include "base/error.h"
#include "protocol/crc32c.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_OPEN = 1024,
    SCAN_GAP_MS = 10, /* at least this between scans, */
    SCAN_SHARE = 10,  /* and this many times what the last one took */
};

#define AT(member) .offset = offsetof(kt_tail_conf, member)

static const kt_prop props[] = {
    {.name = "filegroups",
     .type = KT_PROP_STRING,
     .required = true,
     AT(group_names),
     .help = "Names of the file groups, separated by spaces."},
    {.name = "filegroups.",
     .type = KT_PROP_FAMILY,
     AT(patterns),
     .help = "For each group, a folder and a regular expression for whole file names, such as "
             "/var/log/app/.*log."},
    {.name = "headers.",
     .type = KT_PROP_FAMILY,
     AT(headers),
     .help = "headers.GROUP.NAME gives that header to the group's events."},
    {.name = "positionFile",
     .type = KT_PROP_STRING,
     AT(position_file),
     .help = "Where progress is saved; ~/.flume/taildir_position.json unless given. Each source "
             "needs its own."},
    {.name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     AT(batch_size),
     .help = "Most lines put into the channel at once. Unless maxBatchCount is set, a "
             "file channel gets up to its transactionCapacity."},
    {.name = "maxBatchCount",
     .type = KT_PROP_INT,
     .fallback = "9223372036854775807",
     .min = INT64_MIN,
     .max = INT64_MAX,
     AT(max_batch_count),
     .help = "Most batches read from one file before the others have a turn."},
    {.name = "skipToEnd",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(skip_to_end),
     .help = "Skip what is already in files that have no saved position at the start."},
    {.name = "idleTimeout",
     .type = KT_PROP_INT,
     .fallback = "120000",
     .min = 0,
     .max = INT32_MAX,
     AT(idle_timeout_ms),
     .help = "Milliseconds without a change before a file is closed and its unfinished last line "
             "is sent."},
    {.name = "writePosInterval",
     .type = KT_PROP_INT,
     .fallback = "3000",
     .min = 1,
     .max = INT32_MAX,
     AT(write_interval_ms),
     .help = "Milliseconds between syncs of the positions. It bounds what a power cut repeats; a "
             "kill repeats only the batches in flight."},
    {.name = "byteOffsetHeader",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(offset_header),
     .help = "Add the header byteoffset: where the line starts in its file."},
    {.name = "fileHeader",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     AT(file_header),
     .help = "Add a header with the file's absolute path."},
    {.name = "fileHeaderKey",
     .type = KT_PROP_STRING,
     .fallback = "file",
     AT(file_header_key),
     .help = "The name of that header."},
    {.name = "backoffSleepIncrement",
     .type = KT_PROP_INT,
     .fallback = "1000",
     .min = 0,
     .max = INT32_MAX,
     AT(backoff_step_ms),
     .help = "Milliseconds added to the pause after each poll that finds nothing. Changes that the "
             "kernel reports are read at once."},
    {.name = "maxBackoffSleep",
     .type = KT_PROP_INT,
     .fallback = "5000",
     .min = 0,
     .max = INT32_MAX,
     AT(max_backoff_ms),
     .help = "The longest such pause, in milliseconds."},
    {.name = "cachePatternMatching",
     .type = KT_PROP_UNUSED,
     .help = "Folders are listed afresh when they change."},
    {.name = "kt.maxLineLength",
     .type = KT_PROP_INT,
     .fallback = "8388608",
     .min = 1,
     .max = 1 << 30,
     AT(max_line),
     .help = "Longest event, in bytes; a longer line is split."},
    {0},
};

static bool next_group(kt_span *rest, kt_span *name)
{
    *rest = kt_trim(*rest);
    *name = (kt_span){rest->at, 0};
    while (name->len < rest->len && (unsigned char)rest->at[name->len] > ' ')
        name->len++;
    *rest = (kt_span){rest->at + name->len, rest->len - name->len};
    return name->len > 0;
}

/* NULL when absent. */
static const char *pattern_of(const kt_tail_conf *conf, kt_span group)
{
    for (size_t i = 0; i < conf->patterns.count; i++)
        if (kt_span_is(group, conf->patterns.items[i].name))
            return conf->patterns.items[i].value;
    return NULL;
}

static void check_group(kt_review *review, const kt_tail_conf *conf, kt_span name)
{
    kt_buffer property = {0};
    kt_buffer_printf(&property, "filegroups.%.*s", KT_SPAN_ARGS(name));
    const char *pattern = pattern_of(conf, name);
    kt_folders *folders = NULL;
    kt_error err;
    if (!pattern)
        kt_review_fault(review, "filegroups", "the group has no files: set %s to FOLDER/PATTERN",
                        KT_SHOW(kt_buffer_text(&property)));
    else if (kt_folders_new(NULL, &folders, &err) != KT_OK ||
             kt_folders_add(folders, pattern, &err) != KT_OK)
        kt_review_fault(review, kt_buffer_text(&property), "%s", err.message);
    kt_folders_free(folders);
    kt_buffer_free(&property);
}

static void check(kt_review *review, void *data)
{
    kt_tail_conf *conf = data;
    kt_review_batch_size(review, "batchSize", conf->batch_size);
    kt_review_claim(review, "positionFile",
                    conf->position_file ? conf->position_file : "the default position file");
    if (conf->max_batch_count <= 0) {
        kt_review_warn(review, "maxBatchCount", "maxBatchCount is not positive, so sets no limit");
        conf->max_batch_count = INT64_MAX;
    }
    for (kt_span rest = kt_span_of(conf->group_names), name; next_group(&rest, &name);)
        check_group(review, conf, name);
}

static void describe(const void *data, kt_buffer *out)
{
    const kt_tail_conf *conf = data;
    const char *separator = "";
    for (kt_span rest = kt_span_of(conf->group_names), name; next_group(&rest, &name);) {
        const char *pattern = pattern_of(conf, name);
        kt_buffer_printf(out, "%s%s", separator, pattern ? pattern : "?");
        separator = " ";
    }
}

static bool collect_headers(const kt_tail_conf *conf, kt_span name, kt_tail_group *group)
{
    if (!(group->headers = calloc(conf->headers.count + 1, sizeof *group->headers)))
        return false;
    for (size_t i = 0; i < conf->headers.count; i++) {
        const kt_prop_pair *pair = &conf->headers.items[i];
        if (strncmp(pair->name, name.at, name.len) != 0 || pair->name[name.len] != '.')
            continue;
        const char *key = pair->name + name.len + 1;
        bool overridden = (conf->file_header && strcmp(key, conf->file_header_key) == 0) ||
                          (conf->offset_header && strcmp(key, "byteoffset") == 0);
        if (!overridden)
            group->headers[group->header_count++] =
                (kt_event_header){kt_span_of(key), kt_span_of(pair->value)};
    }
    return true;
}

static kt_status add_groups(kt_tail *tail, kt_error *err)
{
    kt_status rc = kt_folders_new(&tail->context->logger, &tail->folders, err);
    for (kt_span rest = kt_span_of(tail->conf->group_names), name;
         rc == KT_OK && next_group(&rest, &name);) {
        if (!kt_array_reserve(&tail->groups, &tail->group_capacity, tail->group_count + 1,
                              sizeof *tail->groups))
            return kt_fail_nomem(err);
        kt_tail_group *group = &tail->groups[tail->group_count++];
        group->name_crc = kt_crc32c(0, name.at, name.len);
        if (!collect_headers(tail->conf, name, group))
            return kt_fail_nomem(err);
        rc = kt_folders_add(tail->folders, pattern_of(tail->conf, name), err);
    }
    return rc;
}

static kt_status find_position_file(kt_tail *tail, kt_error *err)
{
    kt_buffer path = {0};
    if (tail->conf->position_file) {
        kt_buffer_puts(&path, tail->conf->position_file);
    } else {
        const char *home = getenv("HOME");
        const struct passwd *user = home ? NULL : getpwuid(getuid());
        if (!home && !user)
            return kt_fail(err, KT_EINVAL, "this user has no home folder: set positionFile");
        kt_buffer_printf(&path, "%s/.flume/taildir_position.json", home ? home : user->pw_dir);
    }
    tail->position_path = path.failed ? NULL : kt_absolute_path((kt_span){path.data, path.len});
    kt_buffer_free(&path);
    if (!tail->position_path)
        return kt_fail_errno(err, errno, "find the position file");
    kt_folders_hide(tail->folders, tail->position_path);
    return KT_OK;
}

/* The rest are for channels, sinks and other sources. */
static size_t descriptor_share(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    return limit.rlim_cur / 8 < MOST_OPEN ? limit.rlim_cur / 8 : MOST_OPEN;
}

static void free_tail(kt_tail *tail)
{
    kt_tail_free_files(tail);
    kt_tally_close(tail->tally);
    kt_folders_free(tail->folders);
    kt_listing_free(&tail->listing);
    kt_buffer_free(&tail->window);
    for (size_t i = 0; i < tail->group_count; i++)
        free(tail->groups[i].headers);
    free(tail->groups);
    free(tail->lines);
    free(tail->position_path);
    free(tail);
}

static kt_status taildir_open(const kt_component *context, kt_outlet *outlet, void **source,
                              kt_error *err)
{
    kt_tail *tail = malloc(sizeof *tail);
    if (!tail)
        return kt_fail_nomem(err);
    *tail = (kt_tail){.context = context,
                      .conf = context->conf,
                      .outlet = outlet,
                      .open_limit = descriptor_share()};
    kt_status rc;
    if ((rc = add_groups(tail, err)) != KT_OK || (rc = find_position_file(tail, err)) != KT_OK ||
        (rc = kt_tail_load(tail, err)) != KT_OK) {
        free_tail(tail);
        return rc;
    }
    *source = tail;
    return KT_OK;
}

/* Whether it sent anything. `scanned` is when the file's facts were known to be current. */
static bool visit(kt_tail *tail, kt_tail_file *file, int64_t scanned)
{
    int64_t idle_at = file->active_ms + tail->conf->idle_timeout_ms;
    bool idle = scanned >= idle_at, sent = false;
    if (!file->fresh && (file->unread || (idle && file->read.pos < file->facts.size)))
        sent = kt_tail_read(tail, file, idle);
    bool unfinished = file->read.pos < file->facts.size;
    if (idle && !unfinished)
        kt_tail_close(tail, file);
    else if (!idle && (unfinished || file->fd >= 0))
        kt_tail_scan_by(tail, idle_at);
    return sent;
}

static bool read_files(kt_tail *tail, int64_t scanned)
{
    bool sent = false;
    for (size_t i = 0; i < tail->file_count && !kt_bell_rung(tail->context->stop); i++)
        sent |= visit(tail, tail->files[i], scanned);
    return sent;
}

/* Polling backs up the kernel's notices, which miss network mounts and the targets of links. */
static void await_change(kt_tail *tail, int64_t earliest, int64_t pause_ms)
{
    if (tail->next_scan == 0)
        return;
    kt_tail_scan_by(tail, kt_deadline(pause_ms));
    if (tail->save_failing || kt_tally_is_moving(tail->tally))
        kt_tail_scan_by(tail, tail->next_save);
    struct pollfd fds[] = {{.fd = kt_bell_fd(tail->context->stop), .events = POLLIN},
                           {.fd = kt_folders_fd(tail->folders), .events = POLLIN}};
    if (!kt_bell_wait(tail->context->stop, earliest))
        poll(fds, KT_COUNT(fds), kt_time_left(tail->next_scan, INT32_MAX));
}

static kt_status taildir_run(void *source, kt_error *err)
{
    kt_tail *tail = source;
    const kt_tail_conf *conf = tail->conf;
    int64_t pause_ms = 0;
    tail->batch_lines = (size_t)conf->batch_size;
    if (conf->max_batch_count == INT64_MAX)
        tail->batch_lines = kt_outlet_piece_size(tail->outlet, tail->batch_lines);
    while (!kt_bell_rung(tail->context->stop)) {
        int64_t began = kt_now_ms();
        tail->next_scan = KT_NEVER;
        kt_status rc = kt_tail_scan(tail, err);
        if (rc != KT_OK)
            return rc;
        int64_t gap = SCAN_GAP_MS + SCAN_SHARE * (kt_now_ms() - began);

        if (read_files(tail, began)) {
            pause_ms = 0;
        } else {
            kt_buffer_free(&tail->window);
            tail->window_size = 0;
        }
        if (kt_now_ms() >= tail->next_save)
            kt_tail_save(tail);
        pause_ms += conf->backoff_step_ms;
        if (pause_ms > conf->max_backoff_ms)
            pause_ms = conf->max_backoff_ms;
        await_change(tail, began + (gap < 1000 ? gap : 1000), pause_ms);
    }
    return KT_OK;
}

static void taildir_close(void *source)
{
    kt_tail_forget_spent(source);
    kt_tail_save(source);
    free_tail(source);
}

const kt_source_type kt_source_taildir = {
    .component = {.alias = "TAILDIR",
                  .java_class = "org.apache.flume.source.taildir.TaildirSource",
                  .summary = "Follows growing files, line by line, through rotation and restarts.",
                  .props = props,
                  .conf_size = sizeof(kt_tail_conf),
                  .check = check,
                  .describe = describe},
    .recovery = KT_SOURCE_REREADS,
    .open = taildir_open,
    .run = taildir_run,
    .close = taildir_close,
};
