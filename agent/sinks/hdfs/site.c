#include "agent/sinks/hdfs/site.h"

#include "base/error.h"
#include "base/file.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 4 << 20,
    MAX_SUBSTITUTIONS = 20, /* Hadoop's own limit */
};

typedef struct {
    kt_hadoop_site *site;
    kt_buffer name, value;
    kt_buffer *into; /* one of those, within its element */
} site_reader;

/* A property's name and value are elements or attributes. */
static kt_buffer *field_of(site_reader *reader, const char *tag)
{
    return strcmp(tag, "name") == 0    ? &reader->name
           : strcmp(tag, "value") == 0 ? &reader->value
                                       : NULL;
}

static void on_start(void *context, const char *tag, const char **attributes)
{
    site_reader *reader = context;
    reader->into = field_of(reader, tag);
    if (strcmp(tag, "property") != 0)
        return;
    reader->name.len = reader->value.len = 0;
    for (; *attributes; attributes += 2) {
        kt_buffer *field = field_of(reader, attributes[0]);
        if (field)
            kt_buffer_puts(field, attributes[1]);
    }
}

static void on_text(void *context, const char *text, int len)
{
    site_reader *reader = context;
    if (reader->into)
        kt_buffer_append(reader->into, text, (size_t)len);
}

static void on_end(void *context, const char *tag)
{
    site_reader *reader = context;
    reader->into = NULL;
    if (strcmp(tag, "property") != 0)
        return;
    kt_span name = kt_trim(kt_span_of(kt_buffer_text(&reader->name)));
    kt_span value = kt_trim(kt_span_of(kt_buffer_text(&reader->value)));
    if (name.len > 0 && value.len > 0)
        kt_buffer_printf(&reader->site->pairs, "%.*s%c%.*s%c", KT_SPAN_ARGS(name), 0,
                         KT_SPAN_ARGS(value), 0);
}

kt_status kt_hadoop_site_parse(kt_hadoop_site *site, kt_span xml, kt_error *err)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return kt_fail_nomem(err);
    site_reader reader = {.site = site};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    kt_status rc = KT_OK;
    if (XML_Parse(parser, xml.at, (int)xml.len, XML_TRUE) != XML_STATUS_OK)
        rc = kt_fail(err, KT_ECONFIG, "line %lu: %s", XML_GetCurrentLineNumber(parser),
                     XML_ErrorString(XML_GetErrorCode(parser)));
    else if (reader.name.failed || reader.value.failed || site->pairs.failed)
        rc = kt_fail_nomem(err);
    XML_ParserFree(parser);
    kt_buffer_free(&reader.name);
    kt_buffer_free(&reader.value);
    return rc;
}

static kt_status read_folder(kt_hadoop_site *site, const char *base, const char *below,
                             kt_error *err)
{
    static const char *const names[] = {"core-site.xml", "hdfs-site.xml"};
    kt_buffer path = {0}, xml = {0};
    kt_status rc = KT_OK;
    for (size_t i = 0; i < KT_COUNT(names) && rc == KT_OK; i++) {
        kt_buffer_clear(&path);
        kt_buffer_clear(&xml);
        kt_buffer_printf(&path, "%s%s/%s", base, below, names[i]);
        if (access(kt_buffer_text(&path), F_OK) < 0)
            continue;
        if (site->folder.len == 0)
            kt_buffer_printf(&site->folder, "%s%s", base, below);
        if ((rc = kt_file_read(path.data, MAX_FILE_BYTES, &xml, err)) == KT_OK &&
            (rc = kt_hadoop_site_parse(site, (kt_span){xml.data, xml.len}, err)) != KT_OK)
            kt_wrap(err, rc, "%s", path.data);
    }
    kt_buffer_free(&path);
    kt_buffer_free(&xml);
    return rc;
}

kt_status kt_hadoop_site_load(kt_hadoop_site *site, const char *folder, kt_error *err)
{
    kt_status rc = folder ? read_folder(site, folder, "", err) : KT_OK;
    if (folder && rc == KT_OK && site->folder.len == 0)
        return kt_fail(err, KT_ECONFIG, "%s has neither core-site.xml nor hdfs-site.xml",
                       KT_SHOW(folder));
    const char *const usual[][2] = {
        {getenv("HADOOP_CONF_DIR"), ""},
        {getenv("HADOOP_HOME"), "/etc/hadoop"},
        {"/etc/hadoop/conf", ""},
    };
    for (size_t i = 0; i < KT_COUNT(usual) && rc == KT_OK && site->folder.len == 0; i++)
        if (usual[i][0] && *usual[i][0])
            rc = read_folder(site, usual[i][0], usual[i][1], err);
    return rc;
}

void kt_hadoop_site_free(kt_hadoop_site *site)
{
    kt_buffer_free(&site->folder);
    kt_buffer_free(&site->pairs);
}

/* The last of a name wins. */
static const char *find(const kt_hadoop_site *site, kt_span wanted)
{
    const char *found = NULL;
    for (size_t at = 0; at < site->pairs.len;) {
        const char *name = site->pairs.data + at, *value = name + strlen(name) + 1;
        if (kt_span_is(wanted, name))
            found = value;
        at = (size_t)(value - site->pairs.data) + strlen(value) + 1;
    }
    return found;
}

static const char *find_reference(const kt_hadoop_site *site, kt_span name)
{
    if (!kt_starts_with(name.at, "env."))
        return find(site, name);
    char *variable = kt_span_dup((kt_span){name.at + 4, name.len - 4});
    const char *value = variable ? getenv(variable) : NULL;
    free(variable);
    return value;
}

/* NOLINTNEXTLINE(misc-no-recursion): `budget` limits it */
static void substitute(const kt_hadoop_site *site, const char *text, int *budget, kt_buffer *out)
{
    for (const char *open, *close; (open = strstr(text, "${")) && (close = strchr(open, '}'));
         text = close + 1) {
        kt_span name = {open + 2, (size_t)(close - open - 2)};
        const char *value = *budget > 0 ? find_reference(site, name) : NULL;
        *budget -= *budget > 0;
        kt_buffer_append(out, text, (size_t)((value ? open : close + 1) - text));
        if (value)
            substitute(site, value, budget, out);
    }
    kt_buffer_puts(out, text);
}

bool kt_hadoop_site_get(const kt_hadoop_site *site, const char *name, kt_buffer *out)
{
    const char *value = find(site, kt_span_of(name));
    if (value)
        substitute(site, value, &(int){MAX_SUBSTITUTIONS}, out);
    return value != NULL;
}
