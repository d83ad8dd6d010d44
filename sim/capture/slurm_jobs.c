// scontrol prints users' text as it is, line ends and all, so a name or a comment can look like
// fields or like another job. A field is therefore known by where it stands, not only by its key:
//
//     JobId=7 JobName=TEXT          the first line, of which only a name's first line is kept
//        UserId=...                 the request, which Slurm writes itself
//        Priority=...
//        OverSubscribe=...
//        Command=TEXT               users' text, none of which is kept
//        Comment=TEXT
//        StdOut=TEXT                only for a batch job
//        TresPerNode=...            the last fields, kept only if made of words that Slurm has
#include "sim/capture/slurm_jobs.h"

#include "base/util/ascii.h"
#include "base/util/strings.h"
#include "sim/capture/slurm_output.h"

#define FIRST_KEY "JobId="
#define INDENT "   "
#define WORD_ENDS ":/=,;@()"

enum job_part { BEFORE_JOBS, IN_NAME, IN_REQUEST, AFTER_REQUEST };

struct job_reader {
    struct records *jobs;
    struct intern known_words; // of which the last fields may be made

    enum job_part part;
    bool follows_empty_line;
    bool is_in_comment;    // of a batch job, whose StdOut is still to come
    size_t end_of_request; // the number of the present job's values there
};

static const char *const LAST_KEYS[] = {
    "Switches",    "GresEnforceBind", "CpusPerTres", "MemPerTres",    "TresPerJob",
    "TresPerNode", "TresPerSocket",   "TresPerTask", "NtasksPerTRES", "KillOInInvalidDependent"};

static void learn_words(struct intern *words, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, WORD_ENDS);
        intern_add(words, text, length);
        text += length + (text[length] != '\0');
    }
}

// It is a count or a size, such as 4 or 10G, or a part of a duration.
static bool is_amount(const char *word, size_t length)
{
    size_t digits = 0;
    while (digits < length && (is_digit(word[digits]) || word[digits] == '-'))
        digits++;
    return digits == length || (digits > 0 && digits + 1 == length);
}

static bool has_only_known_words(const struct job_reader *reader, struct output_line value)
{
    for (size_t start = 0; start < value.length;) {
        const char *word = value.start + start;
        size_t length = 0;
        while (start + length < value.length && !strchr(WORD_ENDS, word[length]))
            length++;
        if (!is_amount(word, length) && intern_find(&reader->known_words, word, length) == NO_INDEX)
            return false;
        start += length + 1;
    }
    return true;
}

static const struct kept_field *field_of(const struct job_reader *reader, struct output_line key)
{
    return kept_field_find(reader->jobs->fields, key.start, key.length);
}

static bool is_last_field(const struct kept_field *field)
{
    for (size_t index = 0; field && index < LENGTH(LAST_KEYS); index++)
        if (strcmp(field->key, LAST_KEYS[index]) == 0)
            return true;
    return false;
}

// Slurm puts no blank between these two, and in some releases not even a comma.
static void add_flags(struct job_reader *reader, struct output_line line)
{
    static const char *const FLAGS[] = {"GresEnforceBind=Yes", "GresEnforceBind=No",
                                        "KillOInInvalidDependent=Yes",
                                        "KillOInInvalidDependent=No"};

    for (size_t index = 0; index < LENGTH(FLAGS); index++) {
        const char *flag = FLAGS[index];
        const char *value = strchr(flag, '=') + 1;
        struct output_line key = {.start = flag, .length = (size_t)(value - 1 - flag)};
        if (memmem(line.start, line.length, flag, strlen(flag)))
            records_set(reader->jobs, field_of(reader, key), value, strlen(value));
    }
}

static void read_after_request(struct job_reader *reader, struct output_line line)
{
    struct records *jobs = reader->jobs;
    struct output_pair pair;
    struct output_line rest = line;
    if (!output_line_begins(line, INDENT) || !output_next_pair(&rest, &pair))
        return;

    const struct kept_field *field = field_of(reader, pair.key);
    if (output_line_begins(line, INDENT "StdOut=")) {
        // What seemed to be fields so far was a part of a user's text.
        struct record *job = &array_last(&jobs->list);
        job->count = reader->end_of_request;
        jobs->values.count = job->first + job->count;
        reader->is_in_comment = false;
    } else if (memmem(pair.key.start, pair.key.length, "Comment", strlen("Comment"))) {
        const char *batch_flag = records_text(jobs, jobs->list.count - 1, "BatchFlag");
        reader->is_in_comment = strcmp(batch_flag, "0") != 0;
    } else if (output_line_begins(pair.key, "Gres") || output_line_begins(pair.key, "KillO")) {
        add_flags(reader, line);
    } else if (is_last_field(field) && has_only_known_words(reader, pair.value)) {
        records_set(jobs, field, pair.value.start, pair.value.length);
    }
}

static void read_in_request(struct job_reader *reader, struct output_line line)
{
    if (!output_line_begins(line, INDENT))
        return;

    // These lines, one for each set of nodes, are the only ones that repeat. Otherwise a later
    // value wins, since the earlier one can only have been a part of a WCKey.
    bool may_repeat = output_line_begins(line, INDENT "  Nodes=");
    bool is_last_line = output_line_begins(line, INDENT "OverSubscribe=");

    struct output_pair pair;
    while (output_next_pair(&line, &pair) && !output_pair_is_free_text(pair)) {
        const struct kept_field *field = field_of(reader, pair.key);
        if (field && may_repeat)
            records_add(reader->jobs, field, pair.value.start, pair.value.length);
        else if (field && !is_last_field(field))
            records_set(reader->jobs, field, pair.value.start, pair.value.length);
    }

    if (is_last_line) {
        reader->part = AFTER_REQUEST;
        reader->end_of_request = array_last(&reader->jobs->list).count;
    }
}

static void begin_job(struct job_reader *reader, struct output_line line)
{
    const char *end = line.start + line.length;
    reader->part = IN_NAME;
    records_begin(reader->jobs);

    struct output_pair pair;
    while (output_next_pair(&line, &pair)) {
        const struct kept_field *field = field_of(reader, pair.key);
        if (field && field->kind == VALUE_JOB_NAME) {
            const char *name = pair.key.start + pair.key.length + 1;
            records_add(reader->jobs, field, name, (size_t)(end - name));
            return;
        }
        if (field)
            records_add(reader->jobs, field, pair.value.start, pair.value.length);
    }
}

// `rest` is the output after the line.
static bool begins_request(struct output_line line, const char *rest)
{
    static const char *const NEXT_LINES[] = {INDENT "Priority=", INDENT "JobState="};

    if (!output_line_begins(line, INDENT "UserId="))
        return false;

    // A WCKey, at the end of the first of these lines, may go on for some lines of its own.
    size_t found = 0;
    while (found < LENGTH(NEXT_LINES) && output_next_line(&rest, &line)) {
        if (output_line_begins(line, NEXT_LINES[found]))
            found++;
        else if (found == 0 || output_line_begins(line, INDENT "UserId="))
            return false;
    }
    return found == LENGTH(NEXT_LINES);
}

// Whether a request comes before any other line that could begin a job. So of several such lines
// the last counts: an earlier one may be in a comment, which would then be kept as a name.
static bool request_follows(const char *rest)
{
    struct output_line line;
    while (output_next_line(&rest, &line)) {
        if (begins_request(line, rest))
            return true;
        if (line.length == 0 && starts_with(rest, FIRST_KEY))
            return false;
    }
    return false;
}

static void read_line(struct job_reader *reader, struct output_line line, const char *rest)
{
    bool may_begin_job = reader->follows_empty_line && !reader->is_in_comment;
    reader->follows_empty_line = line.length == 0;
    if (may_begin_job && output_line_begins(line, FIRST_KEY) && request_follows(rest)) {
        begin_job(reader, line);
        return;
    }

    if (reader->part == IN_NAME && begins_request(line, rest))
        reader->part = IN_REQUEST;

    if (reader->part == IN_REQUEST)
        read_in_request(reader, line);
    else if (reader->part == AFTER_REQUEST)
        read_after_request(reader, line);
}

void output_read_jobs(struct records *jobs, const char *output, const struct records *nodes)
{
    struct job_reader reader = {.jobs = jobs, .follows_empty_line = true};
    learn_words(&reader.known_words, "gres,cpu,gpu,shard,mps");
    for (size_t node = 0; node < nodes->list.count; node++)
        learn_words(&reader.known_words, records_text(nodes, node, "Gres"));

    // A site's wrapper around the command may print a notice first.
    const char *first_job = strstr(output, FIRST_KEY);
    output = first_job ? first_job : "";

    struct output_line line;
    while (output_next_line(&output, &line))
        read_line(&reader, line, output);
    intern_free(&reader.known_words);
}
