#include "base/plugin.h"

#include "base/config.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static kt_status fail_to_load(kt_error *err)
{
    const char *reason = dlerror(); /* NOLINT(concurrency-mt-unsafe): glibc keeps one a thread */
    const char *remedy = "";
    if (strstr(reason, "undefined symbol: kt_"))
        remedy = "; it needs a newer libkt, or a program that exports it (link with -rdynamic)";
    return kt_fail(err, KT_ECONFIG, "cannot load %s%s", reason, remedy);
}

static kt_status load(const kt_plugin_kind *kind, const char *name, kt_plugin *plugin,
                      kt_error *err)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", strchr(name, '/') ? "" : "./", name) >= PATH_MAX)
        return kt_fail(err, KT_ECONFIG, "the path %s is too long", KT_SHOW(name));

    /* RTLD_NOW finds a missing function here, rather than in the middle of a send. */
    plugin->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin->library)
        return fail_to_load(err);
    kt_plugin_entry *entry = (kt_plugin_entry *)dlsym(plugin->library, kind->entry_symbol);
    if (!entry)
        return kt_fail(err, KT_ECONFIG,
                       "%s holds no %s for this libkt: it must define %s, from <kt/plugin.h>",
                       KT_SHOW(name), kind->noun, kind->entry_symbol);
    plugin->source = KT_PLUGIN_LOADED;
    plugin->definition = kind->call_entry(entry);
    if (!plugin->definition)
        return kt_fail(err, KT_ECONFIG, "%s: %s returned NULL", KT_SHOW(name), kind->entry_symbol);
    return KT_OK;
}

static const void *find_builtin(const kt_plugin_kind *kind, const char *name)
{
    for (size_t i = 0; i < kind->builtin_count; i++) {
        const kt_builtin *builtin = &kind->builtins[i];
        if (strcmp(name, builtin->name) == 0 ||
            (builtin->java_class && strcmp(name, builtin->java_class) == 0))
            return builtin->definition;
    }
    return NULL;
}

static bool looks_like_java(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && isupper((unsigned char)dot[1]);
}

static void offer(kt_suggestion *nearest, kt_buffer *names, const char *name)
{
    kt_suggest_offer(nearest, name);
    kt_buffer_printf(names, "%s%s", names->len ? ", " : "", name);
}

static kt_status fail_unknown(const kt_plugin_kind *kind, const kt_config *config, const char *name,
                              kt_error *err)
{
    kt_suggestion nearest = {.typed = name};
    kt_buffer names = {0};
    for (size_t i = 0; i < kind->builtin_count; i++) {
        offer(&nearest, &names, kind->builtins[i].name);
        if (kind->builtins[i].java_class)
            kt_suggest_offer(&nearest, kind->builtins[i].java_class);
    }
    const char *registered;
    for (size_t i = 0; (registered = kt_config_registered_name_at(config, kind->noun, i)); i++)
        offer(&nearest, &names, registered);

    if (nearest.best)
        kt_fail(err, KT_ECONFIG, "unknown %s '%s'; did you mean '%s'?", kind->noun, KT_SHOW(name),
                nearest.best);
    else if (looks_like_java(name))
        kt_fail(err, KT_ECONFIG,
                "%s is a Java class, which cannot run here; port it to a shared object that "
                "defines %s and give its path, or use one of %s",
                KT_SHOW(name), kind->entry_symbol, kt_buffer_text(&names));
    else
        kt_fail(err, KT_ECONFIG, "unknown %s '%s'; use one of %s, or the path of a shared object",
                kind->noun, KT_SHOW(name), kt_buffer_text(&names));
    kt_buffer_free(&names);
    return KT_ECONFIG;
}

kt_status kt_plugin_open(const kt_plugin_kind *kind, const kt_config *config, const char *name,
                         kt_plugin *plugin, kt_error *err)
{
    *plugin = (kt_plugin){.definition = kt_config_registered(config, kind->noun, name),
                          .source = KT_PLUGIN_REGISTERED};
    if (plugin->definition)
        return KT_OK;
    *plugin = (kt_plugin){.definition = find_builtin(kind, name), .source = KT_PLUGIN_BUILTIN};
    if (plugin->definition)
        return KT_OK;
    if (!strchr(name, '/') && !kt_ends_with(name, ".so"))
        return fail_unknown(kind, config, name, err);

    kt_status rc = load(kind, name, plugin, err);
    if (rc != KT_OK)
        kt_plugin_close(plugin);
    return rc;
}

void kt_plugin_close(kt_plugin *plugin)
{
    if (plugin->library)
        dlclose(plugin->library);
    *plugin = (kt_plugin){0};
}

kt_status kt_plugin_configure(kt_status (*configure)(void *, const kt_config *, void **,
                                                     kt_error *),
                              void *context, const kt_config *config, void **state, kt_error *err)
{
    *state = configure ? NULL : context;
    if (!configure)
        return KT_OK;
    kt_error failure;
    kt_plugin_reset_error(&failure);
    kt_status rc = configure(context, config, state, &failure);
    return rc == KT_OK ? rc : kt_fail(err, rc, "%s", kt_plugin_reason(&failure, rc));
}
