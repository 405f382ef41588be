#include "tools/common/options.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/suggest.h"
#include "tools/common/option_facts.h"
#include "tools/common/option_value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const kt_option kt_standard_option_table[] = {
    {.name = "verbose",
     .offset = offsetof(kt_standard_options, verbose),
     .help = "Show the debug log on stderr."},
    {.name = "help",
     .aliases = {"h"},
     .offset = offsetof(kt_standard_options, help),
     .help = "Show this text."},
    {.name = "version",
     .offset = offsetof(kt_standard_options, version),
     .help = "Show the version."},
    {0},
};

/* An option of the command that is being parsed. */
typedef struct {
    const kt_option *option;
    void *member;
    const char *given_as; /* the spelling last used; NULL until then */
} slot;

typedef struct {
    const kt_command *command;
    void *values;
    slot *slots;
    size_t slot_count;
    size_t slot_capacity;
    char *const *next; /* the arguments still to read */
    char *const *end;
} parser;

/* An argument taken apart. Messages quote only its name, as the value may be a secret. */
typedef struct {
    const char *text;
    const char *name; /* past any dashes */
    size_t name_len;
    const char *value; /* past the first '=', or NULL */
    bool pasted_dash;  /* a word processor has been at it */
} argument;

/* U+2010 to U+2015 (hyphens, en and em dashes) and U+2212 (minus): three bytes each. */
static bool is_typographic_dash(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] == 0xe2 && ((bytes[1] == 0x80 && bytes[2] >= 0x90 && bytes[2] <= 0x95) ||
                                (bytes[1] == 0x88 && bytes[2] == 0x92));
}

static argument split(const char *text)
{
    argument arg = {.text = text, .name = text};
    for (int dashes = 0; dashes < 2; dashes++) {
        if (*arg.name == '-') {
            arg.name++;
        } else if (is_typographic_dash(arg.name)) {
            arg.name += 3;
            arg.pasted_dash = true;
        }
    }
    arg.name_len = strcspn(arg.name, "=");
    if (arg.name[arg.name_len])
        arg.value = arg.name + arg.name_len + 1;
    return arg;
}

static int quoted_len(const argument *arg)
{
    return (int)strcspn(arg->text, "=");
}

static slot *find(const parser *p, const argument *arg, const char **spelling)
{
    for (size_t i = 0; i < p->slot_count; i++) {
        for (size_t j = 0; (*spelling = kt_option_spelling(p->slots[i].option, j)); j++) {
            if (strncmp(*spelling, arg->name, arg->name_len) == 0 && !(*spelling)[arg->name_len])
                return &p->slots[i];
        }
    }
    return NULL;
}

static bool is_known(const parser *p, const argument *arg)
{
    const char *spelling;
    return find(p, arg, &spelling) != NULL;
}

/* The flag that was probably meant, or NULL. */
static const char *nearest(const parser *p, const argument *arg)
{
    char typed[64] = "";
    if (arg->name_len >= sizeof typed)
        return NULL;
    memcpy(typed, arg->name, arg->name_len);

    kt_suggestion suggestion = {.typed = typed};
    const char *completion = NULL;
    for (size_t i = 0; i < p->slot_count; i++) {
        const kt_option *option = p->slots[i].option;
        const char *spelling;
        for (size_t j = 0; !option->refusal && (spelling = kt_option_spelling(option, j)); j++) {
            if (spelling[1])
                kt_suggest_offer(&suggestion, spelling);
            if (!completion && arg->name_len >= 3 && strncmp(spelling, typed, arg->name_len) == 0)
                completion = spelling;
        }
    }
    return suggestion.best ? suggestion.best : completion;
}

static kt_status reject(const parser *p, const char *problem, const argument *arg, kt_error *err)
{
    const char *meant = nearest(p, arg);
    return kt_fail(err, KT_EINVAL, "%s '%.*s%s'%s%s%s", problem, quoted_len(arg), arg->text,
                   arg->value ? "=..." : "", meant ? "; did you mean --" : "", meant ? meant : "",
                   meant ? "?" : "");
}

/* Values may start with a dash (-1, -, ---), unless they read as a flag. */
static bool next_is_value(const parser *p)
{
    if (p->next == p->end)
        return false;
    const char *text = *p->next;
    if (text[0] == '-' && text[1] == '-' && isalpha((unsigned char)text[2]))
        return false;
    argument arg = split(text);
    return arg.name == text || !is_known(p, &arg);
}

static kt_status take_value(parser *p, const kt_option *option, const char *spelling,
                            const char **value, kt_error *err)
{
    if (option->type == KT_OPTION_FLAG)
        return *value ? kt_fail(err, KT_EINVAL, "%s%s takes no value", KT_FLAG_ARGS(spelling))
                      : KT_OK;
    if (*value)
        return KT_OK;
    *value = next_is_value(p) ? *p->next++ : option->bare;
    if (*value)
        return KT_OK;
    if (p->next == p->end)
        return kt_fail(err, KT_EINVAL, "%s%s needs a value", KT_FLAG_ARGS(spelling));
    argument following = split(*p->next);
    return kt_fail(err, KT_EINVAL, "%s%s needs a value before %.*s", KT_FLAG_ARGS(spelling),
                   quoted_len(&following), following.text);
}

static kt_status check_repeat(const slot *found, const char *spelling, kt_error *err)
{
    kt_option_type type = found->option->type;
    if (!found->given_as || type == KT_OPTION_FLAG || type == KT_OPTION_LIST ||
        type == KT_OPTION_PAIRS)
        return KT_OK;
    if (found->given_as == spelling)
        return kt_fail(err, KT_EINVAL, "%s%s is given more than once", KT_FLAG_ARGS(spelling));
    return kt_fail(err, KT_EINVAL, "%s%s and %s%s are the same option; give only one",
                   KT_FLAG_ARGS(found->given_as), KT_FLAG_ARGS(spelling));
}

static kt_status read_flag(parser *p, const argument *arg, kt_error *err)
{
    const char *spelling;
    slot *found = find(p, arg, &spelling);
    if (!found)
        return reject(p, "unknown option", arg, err);
    if (arg->pasted_dash)
        return kt_fail(err, KT_EINVAL, "'%.*s' starts with a typographic dash; type %s%s",
                       quoted_len(arg), arg->text, KT_FLAG_ARGS(spelling));
    if (found->option->refusal)
        return kt_fail(err, KT_EINVAL, "%s%s is not supported: %s", KT_FLAG_ARGS(spelling),
                       found->option->refusal);

    const char *value = arg->value;
    kt_status rc = check_repeat(found, spelling, err);
    if (rc == KT_OK)
        rc = take_value(p, found->option, spelling, &value, err);
    if (rc != KT_OK)
        return rc;
    found->given_as = spelling;
    return kt_option_store(found->option, spelling, value, found->member, err);
}

static kt_strings *operands_of(const kt_command *command, void *values)
{
    return (kt_strings *)((char *)values + command->operands_offset);
}

static kt_status read_operand(parser *p, const argument *arg, kt_error *err)
{
    if (!p->command->takes_operands)
        return reject(p, "unexpected argument", arg, err);
    return kt_strings_add(operands_of(p->command, p->values), arg->text, err);
}

/* Catches `-- topic first`, where the word cannot be meant as an operand. */
static kt_status check_stray_space(const parser *p, kt_error *err)
{
    if (p->next == p->end)
        return KT_OK;
    argument arg = split(*p->next);
    const char *spelling;
    const slot *found = arg.name == arg.text ? find(p, &arg, &spelling) : NULL;
    if (!found || (p->command->takes_operands && (!found->option->required || found->given_as)))
        return KT_OK;
    return kt_fail(err, KT_EINVAL, "'-- %s' has a space in it; did you mean %s%s?", spelling,
                   KT_FLAG_ARGS(spelling));
}

static kt_status read_arguments(parser *p, kt_error *err)
{
    kt_status rc = KT_OK;
    bool flags_ended = false;
    while (rc == KT_OK && p->next < p->end) {
        argument arg = split(*p->next++);
        bool is_flag =
            (arg.text[0] == '-' && arg.text[1]) || (arg.pasted_dash && is_known(p, &arg));
        if (flags_ended || !is_flag) {
            rc = read_operand(p, &arg, err);
        } else if (strcmp(arg.text, "--") == 0) {
            flags_ended = true;
            rc = check_stray_space(p, err);
        } else {
            rc = read_flag(p, &arg, err);
        }
    }
    return rc;
}

/* Someone who appends --help to a line that failed wants help, not the same error. */
static bool find_question(const parser *p, kt_standard_options *standard)
{
    for (char *const *at = p->next; at < p->end && strcmp(*at, "--") != 0; at++) {
        argument arg = split(*at);
        const char *spelling;
        const slot *found = **at == '-' && !arg.value ? find(p, &arg, &spelling) : NULL;
        if (found && (found->member == &standard->help || found->member == &standard->version)) {
            *(bool *)found->member = true;
            return true;
        }
    }
    return false;
}

static kt_status check_required(const parser *p, kt_error *err)
{
    for (size_t i = 0; i < p->slot_count; i++) {
        if (p->slots[i].option->required && !p->slots[i].given_as)
            return kt_fail(err, KT_EINVAL, "--%s is required", p->slots[i].option->name);
    }
    return KT_OK;
}

static kt_status add_slots(parser *p, const kt_option *table, char *base, kt_error *err)
{
    kt_status rc = KT_OK;
    for (const kt_option *option = table; rc == KT_OK && option->name; option++) {
        if (!kt_array_reserve((void *)&p->slots, &p->slot_capacity, p->slot_count + 1,
                              sizeof *p->slots))
            return kt_fail_nomem(err);
        p->slots[p->slot_count++] = (slot){.option = option, .member = base + option->offset};
        rc = kt_option_reset(option, base + option->offset, err);
    }
    return rc;
}

kt_status kt_options_parse(const kt_command *command, int argc, char *const *argv, void *values,
                           kt_standard_options *standard, kt_error *err)
{
    parser p = {
        .command = command, .values = values, .next = argv + (argc > 0), .end = argv + argc};
    *standard = (kt_standard_options){0};

    kt_status rc = KT_OK;
    for (const kt_option_group *group = command->groups; rc == KT_OK && group->options; group++)
        rc = add_slots(&p, group->options, (char *)values + group->offset, err);
    if (rc == KT_OK)
        rc = add_slots(&p, kt_standard_option_table, (char *)standard, err);
    if (rc == KT_OK && !find_question(&p, standard)) {
        rc = read_arguments(&p, err);
        if (rc == KT_OK)
            rc = check_required(&p, err);
    }
    free(p.slots);
    return rc;
}

void kt_options_free(const kt_command *command, void *values)
{
    for (const kt_option_group *group = command->groups; group->options; group++) {
        for (const kt_option *option = group->options; option->name; option++)
            kt_option_release(option, (char *)values + group->offset + option->offset);
    }
    if (command->takes_operands)
        kt_strings_clear(operands_of(command, values));
}
