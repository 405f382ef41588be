/* One spooled file's lines, gathered into chunks and sent. */
#include "agent/sources/spool/state.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CHUNK_BYTES = 4 << 20
};

/* A file being read, and the chunk that its lines are gathered in. */
typedef struct {
    kt_spool_file *file;
    char path[PATH_MAX];
    kt_spool_lines lines;
    kt_chunk *chunk;
    size_t chunk_bytes;
    kt_event pattern; /* has the chunk's headers */
} reading;

static bool add_header(kt_chunk *chunk, kt_event *event, kt_event_header *headers, const char *name,
                       const char *value)
{
    kt_event_header *header = &headers[event->header_count++];
    header->name = kt_chunk_copy(chunk, name, strlen(name));
    header->value = kt_chunk_copy(chunk, value, strlen(value));
    return header->name.at && header->value.at;
}

static bool begin_chunk(const kt_spool_conf *conf, reading *read)
{
    size_t events = (size_t)(conf->batch_size < 8192 ? conf->batch_size : 8192);
    read->chunk = kt_chunk_new(events, read->chunk_bytes);
    read->chunk_bytes = 0;
    kt_event_header *headers =
        read->chunk ? kt_chunk_alloc(read->chunk, 2 * sizeof *headers) : NULL;
    read->pattern = (kt_event){.headers = headers};
    bool replaced =
        conf->basename_header && strcmp(conf->file_header_key, conf->basename_header_key) == 0;
    return headers &&
           (!conf->file_header || replaced ||
            add_header(read->chunk, &read->pattern, headers, conf->file_header_key, read->path)) &&
           (!conf->basename_header ||
            add_header(read->chunk, &read->pattern, headers, conf->basename_header_key,
                       strrchr(read->path, '/') + 1));
}

static kt_status add_line(kt_spool *source, reading *read, kt_span line, kt_error *err)
{
    if (source->encoder) {
        kt_buffer_clear(&source->encoded);
        kt_spool_encode(source->encoder, line, &source->encoded);
        line = (kt_span){source->encoded.data, source->encoded.len};
    }
    if (!source->encoded.failed && (read->chunk || begin_chunk(source->conf, read))) {
        kt_event event = read->pattern;
        event.body = kt_chunk_copy(read->chunk, line.at, line.len);
        read->chunk_bytes += line.len;
        if (event.body.at && kt_chunk_add(read->chunk, event))
            return KT_OK;
    }
    return kt_fail_nomem(err);
}

static kt_status send_chunk(kt_spool *source, reading *read, kt_error *err)
{
    if (!read->chunk)
        return KT_OK;
    if (!kt_spool_progress_track(read->file, read->chunk, kt_spool_lines_mark(&read->lines)))
        return kt_fail_nomem(err);
    kt_chunk *chunk = read->chunk;
    read->chunk = NULL;
    int64_t batch_size = source->conf->batch_size;
    int64_t batches = ((int64_t)kt_chunk_count(chunk) + batch_size - 1) / batch_size;
    kt_count(source->context->counters, KT_APPEND_BATCH_RECEIVED, batches);
    bool sent = kt_outlet_send(source->outlet, chunk, (size_t)batch_size);
    if (sent)
        kt_count(source->context->counters, KT_APPEND_BATCH_ACCEPTED, batches);
    if (kt_bell_rung(source->settled))
        kt_spool_conclude(source);
    return sent ? KT_OK : KT_ECLOSED;
}

static kt_status gather_whole_lines(kt_spool *source, reading *read, kt_error *err)
{
    kt_span line;
    kt_status rc;
    while ((rc = kt_spool_lines_next(&read->lines, &line, err)) == KT_OK && line.at) {
        if ((rc = add_line(source, read, line, err)) != KT_OK)
            return rc;
        if ((int64_t)kt_chunk_count(read->chunk) < source->conf->batch_size &&
            read->chunk_bytes < MAX_CHUNK_BYTES)
            continue;
        if (kt_bell_rung(source->context->stop))
            return KT_ECLOSED;
        if ((rc = send_chunk(source, read, err)) != KT_OK)
            return rc;
    }
    return rc;
}

/* The end of a file that is still growing may be half a line, and waits. */
static kt_status gather_last_line(kt_spool *source, reading *read, kt_error *err)
{
    struct stat now;
    if (fstat(read->lines.fd, &now) != 0 || !kt_spool_unchanged(&read->file->seen, &now))
        return KT_OK;
    kt_span rest = kt_spool_lines_rest(&read->lines);
    return rest.len > 0 || now.st_size == 0 ? add_line(source, read, rest, err) : KT_OK;
}

static kt_status send_lines(kt_spool *source, reading *read, kt_error *err)
{
    kt_status rc = kt_spool_lines_start(&read->lines, kt_spool_progress_mark(read->file), err);
    if (rc == KT_OK)
        rc = gather_whole_lines(source, read, err);
    if (rc == KT_OK)
        rc = gather_last_line(source, read, err);
    if (rc != KT_OK && rc != KT_ECORRUPT)
        return rc;
    kt_status sent = send_chunk(source, read, err);
    return sent == KT_OK ? rc : sent;
}

static kt_status read_file(kt_spool *source, reading *read, kt_error *err)
{
    int fd = open(read->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT ? KT_ECLOSED : kt_fail_errno(err, errno, "cannot open it");
    const kt_spool_conf *conf = source->conf;
    read->lines = (kt_spool_lines){.fd = fd,
                                   .charset = conf->input_charset,
                                   .policy = (kt_decode_policy)conf->decode_policy,
                                   .max_characters = conf->max_line_length};
    kt_status rc = kt_spool_being_written(fd) ? KT_ECLOSED : send_lines(source, read, err);
    kt_chunk_abandon(read->chunk);
    kt_spool_lines_clear(&read->lines);
    (void)close(fd);
    return rc;
}

/* KT_ECLOSED from below means only "not now". */
bool kt_spool_send_file(kt_spool *source, kt_spool_file *file, const struct stat *info)
{
    file->stage = KT_SPOOL_READING;
    file->seen = *info;
    reading read = {.file = file};
    kt_spool_path(source, file, read.path);
    kt_error err;
    kt_status rc = read_file(source, &read, &err);
    file->stage = rc == KT_OK ? KT_SPOOL_READ : KT_SPOOL_STUCK;
    if (rc == KT_OK) {
        file->complained = false; /* a failure to complete it would be news */
        return true;
    }
    if (rc != KT_ECLOSED && (rc == KT_ECORRUPT || !file->complained)) {
        kt_count(source->context->counters, KT_EVENT_READ_FAIL, 1);
        kt_log(&source->context->logger, KT_LOG_ERROR, "%s is left unfinished: %s",
               KT_SHOW(read.path), err.message);
        file->complained = true;
    }
    if (rc == KT_ECLOSED && kt_spool_progress_delivered(file) &&
        kt_spool_progress_mark(file).offset == 0)
        kt_spool_progress_forget(file);
    else if (rc != KT_ECORRUPT)
        file->seen.st_size = -1; /* so that the next look tries again */
    return false;
}
