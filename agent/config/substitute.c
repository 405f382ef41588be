/* ${...} in values. A reference that cannot be resolved stays as it is written, as in Flume. */
#include "agent/config/settings.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DEEPEST = 16,
    MOST_REFERENCES = 256, /* in one value, those that it refers to included */
    LONGEST_VALUE = 64 << 10
};

typedef struct {
    const kt_setting_list *settings;
    const kt_flow_request *request;
    const kt_setting *setting;
    bool bare_is_environment;
    time_t now;
    int references;
    bool overrun;
} expansion;

static void expand(expansion *e, kt_span text, int depth, kt_buffer *out);

static bool put(kt_buffer *out, const char *text)
{
    if (text)
        kt_buffer_puts(out, text);
    return text != NULL;
}

static const char *defined(const kt_flow_request *request, const char *name)
{
    return kt_definition((kt_definitions){request->definitions, request->definition_count}, name);
}

/* -D's, then those of the JVM's own that paths are made of. */
static bool put_system_property(const expansion *e, const char *name, kt_buffer *out)
{
    char space[4096];
    if (put(out, defined(e->request, name)))
        return true;
    if (strcmp(name, "user.dir") == 0)
        return put(out, getcwd(space, sizeof space));
    if (strcmp(name, "java.io.tmpdir") == 0)
        return put(out, "/tmp");
    if (strcmp(name, "file.separator") == 0)
        return put(out, "/");
    bool home = strcmp(name, "user.home") == 0;
    if (!home && strcmp(name, "user.name") != 0)
        return false;
    struct passwd entry, *user = NULL;
    (void)getpwuid_r(getuid(), &entry, space, sizeof space, &user);
    return user && put(out, home ? user->pw_dir : user->pw_name);
}

static bool put_date_field(const struct tm *t, char letter, int width, kt_buffer *out)
{
    static const char letters[] = "yMdDHhms";
    int year = width == 2 ? t->tm_year % 100 : t->tm_year + 1900;
    int numbers[] = {year,           t->tm_mon + 1, t->tm_mday,
                     t->tm_yday + 1, t->tm_hour,    (t->tm_hour + 11) % 12 + 1,
                     t->tm_min,      t->tm_sec};
    const char *numeric = strchr(letters, letter);
    char text[32];
    size_t len = 0;
    if (letter == 'M' && width > 2)
        len = strftime(text, sizeof text, width == 3 ? "%b" : "%B", t);
    else if (letter == 'E')
        len = strftime(text, sizeof text, width <= 3 ? "%a" : "%A", t);
    else if (letter == 'a' || letter == 'Z')
        len = strftime(text, sizeof text, letter == 'a' ? "%p" : "%z", t);
    else if (numeric)
        kt_buffer_printf(out, "%0*d", width, numbers[numeric - letters]);
    else
        return false;
    kt_buffer_append(out, text, len);
    return true;
}

/* The pattern is SimpleDateFormat's. */
static bool put_date(time_t now, const char *pattern, kt_buffer *out)
{
    struct tm local;
    bool quoted = false;
    if (!localtime_r(&now, &local))
        return false;
    for (const char *at = pattern; *at;) {
        bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        size_t run = 1;
        if (kt_starts_with(at, "''")) {
            kt_buffer_putc(out, '\'');
            run = 2;
        } else if (*at == '\'') {
            quoted = !quoted;
        } else if (quoted || !is_letter) {
            kt_buffer_putc(out, *at);
        } else {
            run = strspn(at, (char[]){*at, '\0'});
            if (!put_date_field(&local, *at, (int)run, out))
                return false;
        }
        at += run;
    }
    return *pattern && !quoted;
}

static const char *after(const char *name, const char *prefix)
{
    return strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* Returns NULL, or else why there is no value. */
static const char *look_up(expansion *e, const char *name, int depth, kt_buffer *out)
{
    static const char unset[] = "set that environment variable";
    const char *rest;
    if ((rest = after(name, "env:")))
        return put(out, getenv(rest)) ? NULL : unset;
    if ((rest = after(name, "sys:")))
        return put_system_property(e, rest, out) ? NULL : "define it with -Dname=value";
    if ((rest = after(name, "date:")))
        return put_date(e->now, rest, out) ? NULL : "a date's letters are y M d D E H h m s a Z";
    if (after(name, "java:"))
        return "there is no JVM to describe, so write the value itself";
    if (e->bare_is_environment)
        return put(out, getenv(name)) ? NULL : unset;
    const kt_setting *other = kt_setting_list_find(e->settings, "", name);
    if (!other)
        return "no property has that name; an environment variable is written ${env:NAME}";
    expand(e, kt_span_of(other->value), depth + 1, out);
    return NULL;
}

/* In a replaceString, a bare name is a group's, and the interceptor refuses one that is not. */
static bool names_group(const expansion *e, const char *name)
{
    return kt_ends_with(e->setting->key, ".replaceString") && !strchr(name, ':');
}

static void put_reference(expansion *e, kt_span whole, int depth, kt_buffer *out)
{
    kt_buffer name = {0};
    expand(e, (kt_span){whole.at + 2, whole.len - 3}, depth + 1, &name);
    const char *text = kt_buffer_text(&name);
    const char *fallback = strstr(text, ":-");
    if (fallback)
        name.data[fallback - text] = '\0';
    size_t start = out->len;
    const char *why = e->overrun ? NULL : look_up(e, text, depth, out);
    if (why) {
        out->len = start;
        if (!put(out, fallback ? fallback + 2 : NULL))
            kt_buffer_append(out, whole.at, whole.len);
    }
    /* In a command, a bare one is most likely the shell's. */
    bool for_shell = kt_ends_with(e->setting->key, ".command") && !strchr(text, ':');
    if (why && !fallback && !names_group(e, text) &&
        e->settings->flow->finding_count < KT_CONFIG_MAX_PROPERTIES)
        kt_flow_find(e->settings->flow, for_shell ? KT_FINDING_NOTE : KT_FINDING_WARNING,
                     e->setting->place, "%s: %s has no value and stays as it is written: %s",
                     KT_SHOW(e->setting->key),
                     strstr(e->setting->key, "assword") ? "a ${...}" : kt_show(whole).text, why);
    kt_flow_release(e->settings->flow, &name);
}

static bool opens(kt_span text, size_t at)
{
    return at + 1 < text.len && text.at[at] == '$' && text.at[at + 1] == '{';
}

/* Of the reference that opens at `start`; 0 if it is never closed. */
static size_t reference_length(kt_span text, size_t start)
{
    size_t open = 0;
    for (size_t at = start; at < text.len; at++) {
        open += opens(text, at);
        if (text.at[at] == '}' && --open == 0)
            return at + 1 - start;
    }
    return 0;
}

static void expand(expansion *e, kt_span text, int depth, kt_buffer *out)
{
    e->overrun |= depth > DEEPEST;
    for (size_t at = 0, len; at < text.len && !e->overrun; at += len) {
        e->references += opens(text, at);
        if (text.at[at] == '$' && opens(text, at + 1)) {
            kt_buffer_putc(out, '$');
            len = 2;
        } else if (opens(text, at) && (len = reference_length(text, at))) {
            put_reference(e, (kt_span){text.at + at, len}, depth, out);
        } else {
            kt_buffer_putc(out, text.at[at]);
            len = 1;
        }
        e->overrun |= e->references > MOST_REFERENCES || out->len > LONGEST_VALUE;
    }
}

/* NULL leaves the value as it is. */
static char *expanded(expansion e, size_t *budget)
{
    kt_flow *flow = e.settings->flow;
    kt_buffer out = {0};
    char *value = NULL;
    expand(&e, kt_span_of(e.setting->value), 0, &out);
    if (e.overrun || out.len > *budget) {
        kt_flow_find(flow, KT_FINDING_FAULT, e.setting->place,
                     "%s: its ${...} refer to themselves, or are too many or too long; "
                     "write the value itself",
                     KT_SHOW(e.setting->key));
    } else {
        *budget -= out.len;
        value = kt_flow_got(flow, kt_span_dup(kt_trim(kt_span_of(kt_buffer_text(&out)))));
    }
    kt_flow_release(flow, &out);
    return value;
}

void kt_setting_list_substitute(kt_setting_list *settings, const char *prefix,
                                const kt_flow_request *request)
{
    const char *resolver = defined(request, "propertiesImplementation");
    expansion e = {.settings = settings, .request = request, .now = time(NULL)};
    e.bare_is_environment = resolver && kt_ends_with(resolver, ".EnvVarResolverProperties");
    size_t budget = (size_t)64 * LONGEST_VALUE;
    /* Applied afterwards, so that no text is expanded twice. */
    char **values = kt_flow_got(settings->flow, calloc(settings->count + 1, sizeof *values));
    for (size_t i = 0; values && i < settings->count; i++) {
        e.setting = &settings->items[i];
        if (kt_setting_under(e.setting, prefix) && strstr(e.setting->value, "${"))
            values[i] = expanded(e, &budget);
    }
    for (size_t i = 0; values && i < settings->count; i++) {
        if (values[i]) {
            free(settings->items[i].value);
            settings->items[i].value = values[i];
        }
    }
    free(values);
}
