/*
 * Command lines in the syntax of Kafka's tools. One table a command drives parsing, --help, the man
 * page and the completions.
 *
 * Accepted: --flag value, --flag=value, -flag, and `--` before operands. Flags are never
 * abbreviated. Nothing here prints: a main calls kt_command_start, in command.h.
 */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

/* What an INT option holds when it was not given and has no fallback. */
#define KT_UNSET INT64_MIN

/* Values in the order given. They point into argv. */
typedef struct {
    const char **items;
    size_t count;
    size_t capacity;
} kt_strings;

typedef struct {
    char *name;
    const char *value;
    const char *flag; /* that gave it, without dashes */
} kt_pair;

/* In the order given, so a later pair overrides an earlier one of the same name. */
typedef struct {
    kt_pair *items;
    size_t count;
    size_t capacity;
} kt_pairs;

/* Each with the type of the member that it fills. Only LIST and PAIRS may be repeated. */
typedef enum {
    KT_OPTION_FLAG,   /* bool */
    KT_OPTION_TEXT,   /* const char *; NULL when absent */
    KT_OPTION_INT,    /* int64_t from `min` to `max`; KT_UNSET when absent */
    KT_OPTION_CHOICE, /* int, an index into `choices`, matched in any case; -1 when absent */
    KT_OPTION_LIST,   /* kt_strings */
    KT_OPTION_PAIRS,  /* kt_pairs, each value split at its first '=' */
} kt_option_type;

enum {
    KT_OPTION_MAX_ALIASES = 3
};

typedef struct {
    const char *name;                           /* without dashes; NULL ends a table */
    const char *aliases[KT_OPTION_MAX_ALIASES]; /* other spellings, mostly older ones */
    kt_option_type type;
    size_t offset;          /* of the member, within the group's struct */
    const char *value_name; /* for --help; shells complete a "FILE", "PATH" or "DIR" */
    const char *fallback;   /* the default, parsed like user input */
    const char *bare;       /* makes the value optional, and stands in for a missing one */
    int64_t min, max;
    const char *const *choices; /* ends with NULL */
    /*
     * Makes a TEXT, INT or CHOICE flag shorthand for this property: its member is then a kt_pairs,
     * which any number of flags may share, and the checked value is appended to that. A fallback is
     * only shown in --help, lest it override a properties file.
     */
    const char *property;
    const char *refusal; /* a flag of Kafka's that cannot be honoured: why, and what to do */
    bool required;
    bool hidden; /* left out of --help, as refused flags are */
    const char *help;
} kt_option;

/* A heading of --help. Commands share a table by giving it an offset into their own struct. */
typedef struct {
    const char *title;
    const kt_option *options; /* NULL ends a list of groups */
    size_t offset;
} kt_option_group;

typedef struct {
    const char *comment; /* NULL ends a list */
    const char *command;
} kt_example;

typedef struct {
    int status;
    const char *meaning; /* NULL ends a list */
} kt_exit_status;

typedef struct kt_command {
    const char *name;    /* "kt-topics", or "kt-perf produce" */
    const char *purpose; /* a phrase, for whatis and menus: "manage Kafka topics" */
    const char *usage;   /* what follows the name: "--topic NAME [OPTION]... [FILE]..." */
    const char *summary; /* a paragraph or several, split by '\n'; wrapped when shown */
    const kt_option_group *groups;
    const kt_example *examples;
    const kt_exit_status *more_statuses;         /* beyond those of command.h; optional */
    const struct kt_command *const *subcommands; /* ends with NULL; optional */
    bool takes_operands;
    size_t operands_offset; /* of a kt_strings */
} kt_command;

/* The flags that every command has. */
typedef struct {
    bool help;
    bool version;
    bool verbose;
} kt_standard_options;

extern const kt_option kt_standard_option_table[];

/*
 * Fills the zeroed struct at `values` from argv[1] onwards. KT_EINVAL is a usage error. With --help
 * or --version the rest of the line is not looked at. Call kt_options_free whatever the result.
 */
kt_status kt_options_parse(const kt_command *command, int argc, char *const *argv, void *values,
                           kt_standard_options *standard, kt_error *err);

void kt_options_free(const kt_command *command, void *values);
