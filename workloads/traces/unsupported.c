// Every input file passes through here, and compiling a regular expression costs as much as reading
// thousands of jobs. So each signature has a plain keyword, which rules out nearly all files, and
// its expression is compiled only for a file that has the keyword.
#include "workloads/traces/unsupported.h"

#include <ctype.h>
#include <regex.h>

#include "base/util/memory.h"
#include "workloads/traces/trace.h"

// Only so much of the top of a file is searched.
enum { MAX_SEARCHED_BYTES = 16 * 1024 };

enum { MAX_SIGNATURES = 3 };

#define USE_SACCT "for the jobs of a period, use: " SACCT_COMMAND
#define USE_CONF                                                                                   \
    "it holds no jobs; the cluster is read from slurm.conf, or from a folder with the output of "  \
    "`scontrol show config`, `node` and `partition`"
#define USE_CSV "write its jobs as a CSV with columns like id,submit,runtime,cpus,gpus"

// A line that gives a format away.
struct line_signature {
    const char *keyword; // a text that every such line contains
    const char
        *pattern; // an extended regular expression for the line; NULL if the keyword is enough
};

struct unsupported_format {
    const char *name;
    const char *remedy;
    struct line_signature signatures[MAX_SIGNATURES]; // any one of them is enough
    trace_recogniser *recognise; // for a format that has no signatures; else NULL
};

// A record of PBS's log begins like 01/05/2026 14:05:00;E; and so has no keyword.
static bool is_pbs_record(const char *line)
{
    if (strspn(line, "0123456789/") != strlen("01/05/2026"))
        return false;

    const char *time = line + strlen("01/05/2026");
    if (time[0] != ' ' || strspn(time + 1, "0123456789:") != strlen("14:05:00"))
        return false;

    const char *type = time + strlen(" 14:05:00");
    return type[0] == ';' && isalpha((unsigned char)type[1]) && type[2] == ';';
}

static bool is_pbs_log(const struct text *text)
{
    const char *end = text->bytes + min_i64((int64_t)text->size, MAX_SEARCHED_BYTES);
    for (const char *line = text->bytes; line < end; line = strchr(line, '\n') + 1)
        if (is_pbs_record(line))
            return true;
    return false;
}

// Whether the first line is a whole JSON object, and another object follows it.
static bool is_json_lines(const struct text *text)
{
    const char *start = text->bytes + strspn(text->bytes, " \t\n");
    if (start[0] != '{')
        return false;

    // A map in YAML's flow style has no quotes around its keys.
    const char *key = start + 1 + strspn(start + 1, " ");
    if (*key != '"')
        return false;

    const char *line_end = strchr(start, '\n');
    if (line_end[-1] != '}' || line_end[strspn(line_end, " \t\n")] != '{')
        return false;

    // Several exports of sacct --json, joined together, look the same. So do the pages of a
    // list from Kubernetes.
    return !kubernetes_recognise(text) && !sacct_json_recognise(text);
}

static const struct unsupported_format FORMATS[] = {
    {
        .name = "the output of `scontrol show node`",
        .remedy = USE_CONF,
        .signatures = {{"CPUTot=", .pattern = "^[^#]*CPUTot=[0-9]"}},
    },
    {
        .name = "the output of `scontrol show partition`",
        .remedy = USE_CONF,
        .signatures = {{"TotalCPUs=", .pattern = "^[^#]*TotalCPUs=[0-9]"}},
    },
    {
        .name = "the output of `scontrol show config`",
        .remedy = USE_CONF,
        .signatures = {{"Configuration data", .pattern = "^Configuration data as of "}},
    },
    {
        .name = "the output of `squeue`, which does not say all that the jobs ask for",
        .remedy = "for the jobs of this moment, use: scontrol -a -d -o show job; " USE_SACCT,
        .signatures =
            {
                {"NODELIST(REASON)", .pattern = NULL},
                {"JOBID", .pattern = "^ *JOBID[ |](.*[ |])?(ST|TIME_LIMIT|TIME_LEFT)([ |]|$)"},
            },
    },
    {
        .name = "the output of `sinfo`",
        .remedy = USE_CONF,
        .signatures =
            {
                {"PARTITION ", .pattern = "^PARTITION +AVAIL |^NODELIST +NODES +PARTITION "},
                {"\"sinfo\":", .pattern = "\"sinfo\": *\\["},
            },
    },
    {
        .name = "an accounting log of PBS",
        .remedy = USE_CSV,
        .recognise = is_pbs_log,
    },
    {
        .name = "the output of PBS's `qstat`",
        .remedy = USE_CSV,
        .signatures =
            {
                {"Job Id: ", .pattern = "^Job Id: [0-9]"},
                {"Job ", .pattern = "^Job [Ii][Dd] +(Name +User +Time Use|Username +Queue)"},
                {"\"pbs_version\":", .pattern = NULL},
            },
    },
    {
        .name = "an accounting or event log of LSF",
        .remedy = USE_CSV,
        .signatures = {{"\"JOB_", .pattern = "^\"JOB_(FINISH|NEW|START)\" \""}},
    },
    {
        .name = "the output of LSF's `bjobs`, `bhist` or `bacct`",
        .remedy = USE_CSV,
        .signatures =
            {
                {"JOBID ", .pattern = "^JOBID +USER +STAT +QUEUE"},
                {"Job <", .pattern = "^Job <[0-9]+[][0-9]*>, "},
            },
    },
    {
        .name = "the output of Grid Engine's `qacct`",
        .remedy = USE_CSV,
        .signatures = {{"qsub_time ", .pattern = "^qsub_time +[A-Z0-9]"}},
    },
    {
        .name = "JSON Lines",
        .remedy = USE_CSV,
        .recognise = is_json_lines,
    },
};

static bool has_signature(const char *top, const struct line_signature *signature)
{
    if (!signature->keyword || !strstr(top, signature->keyword))
        return false;
    if (!signature->pattern)
        return true;

    regex_t expression;
    int status = regcomp(&expression, signature->pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
    INVARIANT(status == 0);

    bool is_found = regexec(&expression, top, 0, NULL, 0) == 0;
    regfree(&expression);
    return is_found;
}

// `top` is the part of the text that is searched for signatures.
static bool is_in_format(const struct text *text, const char *top,
                         const struct unsupported_format *format)
{
    if (format->recognise)
        return format->recognise(text);

    for (size_t index = 0; index < MAX_SIGNATURES; index++)
        if (has_signature(top, &format->signatures[index]))
            return true;
    return false;
}

bool unsupported_format_check(const struct text *text, struct error *error)
{
    char top[MAX_SEARCHED_BYTES + 1] = "";
    memcpy(top, text->bytes, (size_t)min_i64((int64_t)text->size, MAX_SEARCHED_BYTES));

    struct origin first_line = {.source = text->path, .line = 1};
    for (size_t index = 0; index < LENGTH(FORMATS); index++) {
        const struct unsupported_format *format = &FORMATS[index];
        if (is_in_format(text, top, format))
            return fail_at(error, first_line, "this is %s, and Headroom does not read that; %s",
                           format->name, format->remedy);
    }
    return true;
}
