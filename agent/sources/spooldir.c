/* Sends the lines of files that are dropped into a folder, and marks each once it is delivered. */
#include "agent/sources/encoding.h"
#include "agent/sources/spool/state.h"
#include "base/error.h"
#include "storage/fs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROP(name_, type_, member, fallback_, help_, ...)                                          \
    {                                                                                              \
        .name = (name_), .type = KT_PROP_##type_, .offset = offsetof(kt_spool_conf, member),       \
        .fallback = (fallback_), .help = (help_), __VA_ARGS__                                      \
    }
#define CHOICES(...)                                                                               \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

/* clang-format off */
static const kt_prop props[] = {
    PROP("spoolDir", STRING, spool_dir, NULL, "The folder to read.", .required = true),
    PROP("fileSuffix", STRING, file_suffix, ".COMPLETED", "Added to the name of a delivered file.",),
    PROP("deletePolicy", ENUM, deletes, "never", "Whether a delivered file is deleted.",
         CHOICES("never", "immediate")),
    PROP("trackingPolicy", ENUM, tracks, "rename",
         "Whether a file that is kept is renamed, or noted in `trackerDir`.",
         CHOICES("rename", "tracker_dir")),
    PROP("trackerDir", STRING, tracker_dir, ".flumespool",
         "Holds the progress; relative to `spoolDir`.",),
    PROP("includePattern", STRING, include_pattern, "^.*$", "Whole names of the files to read.",),
    PROP("ignorePattern", STRING, ignore_pattern, "^$", "Whole names of files and folders to skip.",),
    PROP("consumeOrder", ENUM, consume_order, "oldest", "By modification time, then by name.",
         CHOICES("oldest", "youngest", "random")),
    PROP("recursiveDirectorySearch", BOOL, recursive, "false", "Also reads the folders below.",),
    PROP("pollDelay", INT, poll_delay_ms, "500", "Milliseconds between looks for new files.",
         .min = 1, .max = INT32_MAX),
    PROP("batchSize", INT, batch_size, "100", "Most events in a put.", .min = 1, .max = INT32_MAX),
    PROP("fileHeader", BOOL, file_header, "false", "Adds the file's absolute path as a header.",),
    PROP("fileHeaderKey", STRING, file_header_key, "file", "That header's name.",),
    PROP("basenameHeader", BOOL, basename_header, "false", "Adds the file's name as a header.",),
    PROP("basenameHeaderKey", STRING, basename_header_key, "basename", "That header's name.",),
    PROP("inputCharset", STRING, input_charset, "UTF-8", "The files' charset.",),
    PROP("decodeErrorPolicy", ENUM, decode_policy, "FAIL",
         "For bytes that are not of that charset. FAIL leaves the file at that line.",
         CHOICES("FAIL", "REPLACE", "IGNORE")),
    PROP("deserializer", ENUM, deserializer, "LINE", "Only lines are supported.",
         CHOICES("LINE", "org.apache.flume.serialization.LineDeserializer$Builder")),
    PROP("deserializer.maxLineLength", INT, max_line_length, "2048",
         "Characters after which a line is split.",
         .old_name = "bufferMaxLineLength", .min = 1, .max = 64 << 20),
    PROP("deserializer.outputCharset", STRING, output_charset, "UTF-8", "The events' charset.",),
    {.name = "maxBackoff", .type = KT_PROP_UNUSED,
     .help = "The source goes on as soon as the channel has room."},
    {.name = "bufferMaxLines", .type = KT_PROP_UNUSED, .help = "Flume ignores it too."},
    {0},
};
/* clang-format on */

/* As Java's getAbsolutePath: links stay, since the path goes into headers. NULL on failure. */
static char *absolute(const char *base, const char *path)
{
    char *joined;
    if (asprintf(&joined, "%s%s%s", *path == '/' ? "" : base, *path == '/' ? "" : "/", path) < 0)
        return NULL;
    for (size_t len = strlen(joined); len > 1 && joined[len - 1] == '/';)
        joined[--len] = '\0';
    return joined;
}

static void check_pattern(kt_review *review, const char *property, const char *expression)
{
    kt_error err;
    kt_regex *regex;
    if (kt_regex_compile(expression, &regex, &err) != KT_OK)
        kt_review_fault(review, property, "%s", err.message);
    kt_regex_free(regex);
}

static void check(kt_review *review, void *given)
{
    const kt_spool_conf *conf = given;
    check_pattern(review, "includePattern", conf->include_pattern);
    check_pattern(review, "ignorePattern", conf->ignore_pattern);
    kt_encoding_review_known(review, "inputCharset", conf->input_charset);
    kt_encoding_review_known(review, "deserializer.outputCharset", conf->output_charset);
    kt_review_batch_size(review, "batchSize", conf->batch_size);
    struct stat info;
    if (stat(conf->spool_dir, &info) != 0 || !S_ISDIR(info.st_mode))
        kt_review_fault(review, "spoolDir", "%s is not a folder; create it before the start",
                        KT_SHOW(conf->spool_dir));
    char *tracker = absolute(conf->spool_dir, conf->tracker_dir);
    if (tracker)
        kt_review_claim(review, "trackerDir", tracker);
    free(tracker);
}

static void describe(const void *conf, kt_buffer *out)
{
    kt_buffer_puts(out, ((const kt_spool_conf *)conf)->spool_dir);
}

static void spool_close(void *self)
{
    kt_spool *source = self;
    if (source->progress)
        kt_spool_conclude(source);
    kt_spool_progress_close(source->progress);
    kt_bell_close(source->settled);
    kt_regex_free(source->folder.include);
    kt_regex_free(source->folder.ignore);
    free(source->folder.path);
    free(source->folder.tracker);
    if (source->encoder)
        (void)iconv_close(source->encoder);
    kt_buffer_free(&source->encoded);
    free(source);
}

static kt_status open_folder(const kt_spool_conf *conf, kt_spool_folder *folder, kt_error *err)
{
    char here[PATH_MAX] = "";
    struct stat info;
    if (stat(conf->spool_dir, &info) != 0 ||
        (*conf->spool_dir != '/' && !getcwd(here, sizeof here)))
        return kt_fail_errno(err, errno, "spoolDir %s", conf->spool_dir);
    if (!S_ISDIR(info.st_mode))
        return kt_fail_errno(err, ENOTDIR, "spoolDir %s", conf->spool_dir);
    folder->path = absolute(here, conf->spool_dir);
    folder->tracker = folder->path ? absolute(folder->path, conf->tracker_dir) : NULL;
    if (!folder->tracker)
        return kt_fail_nomem(err);
    folder->suffix = conf->file_suffix;
    folder->recursive = conf->recursive;
    folder->order = (kt_spool_order)conf->consume_order;
    folder->ending = conf->deletes  ? KT_SPOOL_DELETE
                     : conf->tracks ? KT_SPOOL_TRACK
                                    : KT_SPOOL_RENAME;
    kt_status rc;
    if ((rc = kt_regex_compile(conf->include_pattern, &folder->include, err)) != KT_OK ||
        (rc = kt_regex_compile(conf->ignore_pattern, &folder->ignore, err)) != KT_OK)
        return rc;
    return kt_fs_make_dirs(kt_fs_system(), folder->tracker, err);
}

static kt_status open_encoder(kt_spool *source, kt_error *err)
{
    const char *charset = source->conf->output_charset;
    if (kt_encoding_is_utf8(charset))
        return KT_OK;
    iconv_t encoder = iconv_open(charset, "UTF-8");
    if ((intptr_t)encoder == -1)
        return kt_fail_errno(err, errno, "cannot encode %s", charset);
    source->encoder = encoder;
    return KT_OK;
}

static kt_status spool_open(const kt_component *context, kt_outlet *outlet, void **out,
                            kt_error *err)
{
    kt_spool *source = malloc(sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    *source = (kt_spool){.context = context, .conf = context->conf, .outlet = outlet};
    source->folder.logger = &context->logger;
    kt_status rc;
    if ((rc = open_folder(source->conf, &source->folder, err)) != KT_OK ||
        (rc = open_encoder(source, err)) != KT_OK ||
        (rc = kt_bell_open(&source->settled, err)) != KT_OK ||
        (rc = kt_spool_progress_open(source->folder.tracker, &context->logger, source->settled,
                                     &source->progress, err)) != KT_OK) {
        spool_close(source);
        return rc;
    }
    *out = source;
    return KT_OK;
}

const kt_source_type kt_source_spooldir = {
    .component = {.alias = "spooldir",
                  .java_class = "org.apache.flume.source.SpoolDirectorySource",
                  .summary = "Sends the lines of files that are dropped into a folder.",
                  .props = props,
                  .conf_size = sizeof(kt_spool_conf),
                  .check = check,
                  .describe = describe},
    .recovery = KT_SOURCE_REREADS,
    .open = spool_open,
    .run = kt_spool_run,
    .close = spool_close,
};
