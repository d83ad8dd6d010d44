#include "workloads/traces/unsupported.h"

#include <regex.h>

#include "base/util/memory.h"
#include "workloads/traces/trace.h"

enum { BYTES_LOOKED_AT = 1 << 14 };

#define USE_SACCT "for the jobs of a period, use: " SACCT_COMMAND
#define USE_CONF "give the site's slurm.conf, or the file that `scontrol write config` makes"
#define USE_CSV "write its jobs as a CSV with columns like id,submit,runtime,cpus,gpus"

static const struct {
    const char *pattern; // an extended regular expression for a line near the top
    const char *name, *remedy;
} FORMATS[] = {
    {"^[^#]*CPUTot=[0-9]", "the output of `scontrol show node`", USE_CONF},
    {"^[^#]*TotalCPUs=[0-9]", "the output of `scontrol show partition`", USE_CONF},
    {"^Configuration data as of ", "the output of `scontrol show config`", USE_CONF},
    {"^JobId=[0-9]+ ", "the output of `scontrol show job`", USE_SACCT},
    {"NODELIST\\(REASON\\)|^ *JOBID[ |](.*[ |])?(ST|TIME_LIMIT|TIME_LEFT)([ |]|$)|\"job_state\": "
     "*[[\"]",
     "the output of `squeue`, which has only the jobs of one moment", USE_SACCT},
    {"^PARTITION +AVAIL |^NODELIST +NODES +PARTITION |\"sinfo\": *\\[", "the output of `sinfo`",
     USE_CONF},
    {"^[0-9/]{10} [0-9:]{8};[A-Za-z];", "an accounting log of PBS", USE_CSV},
    {"^Job Id: [0-9]|^Job [Ii][Dd] +(Name +User +Time Use|Username +Queue)|\"pbs_version\":",
     "the output of PBS's `qstat`", USE_CSV},
    {"^\"JOB_(FINISH|NEW|START)\" \"", "an accounting or event log of LSF", USE_CSV},
    {"^JOBID +USER +STAT +QUEUE|^Job <[0-9]+[][0-9]*>, ",
     "the output of LSF's `bjobs`, `bhist` or `bacct`", USE_CSV},
    {"^qsub_time +[A-Z0-9]", "the output of Grid Engine's `qacct`", USE_CSV},
};

static bool matches(const char *pattern, const char *top)
{
    regex_t expression;
    int flaw = regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
    INVARIANT(flaw == 0);
    bool is_found = regexec(&expression, top, 0, NULL, 0) == 0;
    regfree(&expression);
    return is_found;
}

static bool is_json_lines(const struct text *text)
{
    const char *first = text->bytes + strspn(text->bytes, " \t\n");
    if (first[0] != '{' || first[1 + strspn(first + 1, " ")] != '"' || sacct_json_recognise(text))
        return false;
    const char *end = strchr(first, '\n');
    return end[-1] == '}' && end[strspn(end, " \t\n")] == '{';
}

bool unread_check(const struct text *text, struct error *error)
{
    struct origin file = {text->path, 1};
    char top[BYTES_LOOKED_AT + 1] = "";
    memcpy(top, text->bytes, (size_t)min_i64((int64_t)text->size, BYTES_LOOKED_AT));
    for (size_t index = 0; index < LENGTH(FORMATS); index++)
        if (matches(FORMATS[index].pattern, top))
            return fail_at(error, file, "this is %s, and Headroom does not read that; %s",
                           FORMATS[index].name, FORMATS[index].remedy);
    return !is_json_lines(text) ||
           fail_at(error, file, "this is JSON Lines, and Headroom does not read that; %s", USE_CSV);
}
