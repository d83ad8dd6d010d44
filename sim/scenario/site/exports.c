#include "sim/scenario/site/exports.h"

#include <ctype.h>
#include <string.h>

#include "base/util/date.h"
#include "base/util/strings.h"
#include "sim/scenario/site/capture_note.h"
#include "sim/scenario/site/lines.h"
#include "sim/scenario/site/node_json.h"
#include "workloads/sacct/sacct_header.h"
#include "workloads/snapshot/snapshot.h"

#define SETTINGS_HEADING "Configuration data as of "

enum { MAX_HEADER_LINE = 30 }; // a table's header is looked for no further down

const struct export_type EXPORT_TYPES[EXPORT_KINDS] = {
    [EXPORT_NONE] = {"none", .meaning = "nothing"},
    [EXPORT_SLURM_CONF] = {"slurm_conf", .meaning = "slurm.conf"},
    [EXPORT_INCLUDED] = {"included", .meaning = "a part of slurm.conf", .may_repeat = true},
    [EXPORT_GRES_CONF] = {"gres_conf", .meaning = "gres.conf"},
    [EXPORT_TOPOLOGY_CONF] = {"topology_conf", .meaning = "topology.conf"},
    [EXPORT_SETTINGS] = {"settings", .meaning = "the settings", .command = "scontrol show config"},
    [EXPORT_NODES] = {"nodes", .meaning = "the nodes", .command = "scontrol -o show node"},
    [EXPORT_PARTITIONS] = {"partitions", .meaning = "the partitions",
                           .command = "scontrol -o show partition"},
    [EXPORT_TOPOLOGY] = {"topology", .meaning = "the switches",
                         .command = "scontrol show topology"},
    [EXPORT_LICENCES] = {"licences", .meaning = "the licences",
                         .command = "scontrol -o show licenses"},
    [EXPORT_RESERVATIONS] = {"reservations", .meaning = "the reservations",
                             .command = "scontrol -o show reservation"},
    [EXPORT_QUEUE] = {"queue", .meaning = "the jobs in the queue",
                      .command = "scontrol -a -d -o show job"},
    [EXPORT_QOS] = {"qos", .meaning = "the QOS", .command = "sacctmgr -P show qos"},
    [EXPORT_ASSOCIATIONS] = {"associations", .meaning = "the associations",
                             .command = "sacctmgr -P show assoc"},
    [EXPORT_PARENTS] = {"parents", .meaning = "the accounts' parents",
                        .command =
                            "sacctmgr -P show assoc format=Account,User,Partition,ParentName"},
    [EXPORT_USERS] = {"users", .meaning = "the default accounts",
                      .command = "sacctmgr -P show user"},
    [EXPORT_SHARES] = {"shares", .meaning = "the shares and usage", .command = "sshare -a -l -P"},
    [EXPORT_EVENTS] = {"node_events", .meaning = "node events",
                       .command = "sacctmgr -P show event Start=DATE", .may_repeat = true},
    [EXPORT_PAST_RESERVATIONS] = {"past_reservations", .meaning = "past reservations",
                                  .command = "sacctmgr -P show reservation Start=DATE "
                                             "format=Cluster,Name,Nodenames,Flags,TRES,Start,End",
                                  .may_repeat = true},
    [EXPORT_HISTORY] = {"history", .meaning = "a history of jobs",
                        .command =
                            "sacct -a -X -D -P -S DATE --format=JobID,User,Account,QOS,Partition,"
                            "Reservation,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,"
                            "NodeList,ReqTRES,AllocTRES",
                        .may_repeat = true},
    [EXPORT_KUBERNETES] = {"kubernetes", .meaning = "objects of Kubernetes",
                           .command = "kubectl get KIND -A -o json", .may_repeat = true},
    [EXPORT_MOMENT] = {"moment", .meaning = "the moment of the exports", .command = "date +%FT%T"},
    [EXPORT_CAPTURE_NOTE] = {"capture_note", .meaning = "the note of a capture",
                             .command = "headroom capture DIR"},
};

// A line that marks a file's kind. Each member lists words, of which the line must have one.
struct marker {
    enum export_kind kind;
    const char *first;
    const char *also;    // or NULL
    const char *further; // or NULL
};

// These are keys of Key=Value lines. The first marker that any line has decides. So jobs
// and nodes, which may have a line that names their reservation, come before reservations.
static const struct marker KEY_MARKERS[] = {
    {EXPORT_NONE, .first = "JobId"},
    {EXPORT_SETTINGS, .first = "SLURM_VERSION BOOT_TIME"},
    {EXPORT_NODES, .first = "NodeName CPUAlloc", .also = "CPUAlloc CPUTot"},
    {EXPORT_RESERVATIONS, .first = "ReservationName"},
    {EXPORT_LICENCES, .first = "LicenseName"},
    {EXPORT_PARTITIONS, .first = "PartitionName State", .also = "TotalCPUs TotalNodes"},
    {EXPORT_TOPOLOGY, .first = "SwitchName", .also = "Level"},
    {EXPORT_TOPOLOGY, .first = "BlockName", .also = "BlockIndex"},
    {EXPORT_SLURM_CONF, .first = "ClusterName SlurmctldHost ControlMachine PartitionName"},
    {EXPORT_TOPOLOGY_CONF, .first = "SwitchName BlockName"},
    {EXPORT_GRES_CONF, .first = "NodeName Name AutoDetect", .also = "Name AutoDetect"},
    {EXPORT_SLURM_CONF, .first = "NodeName SchedulerType SelectType"},
};

#define LIMIT_TITLES                                                                               \
    "GrpTRES GrpJobs MaxTRES MaxTRESPerJob MaxJobs MaxSubmit MaxSubmitJobs MaxWall "               \
    "MaxWallDurationPerJob Priority"
#define QOS_TITLES                                                                                 \
    "GraceTime UsageFactor Preempt MaxTRESPU MaxTRESPerUser MaxJobsPU MaxJobsPerUser "             \
    "MaxSubmitPU MaxSubmitJobsPerUser MaxTRESPA MaxTRESPerAccount"

// These are titles in a table's header, in any order. The first marker that a line has decides.
static const struct marker TITLE_MARKERS[] = {
    {EXPORT_NONE, .first = "JobID JobIDRaw"},
    {EXPORT_SHARES, .first = "Account", .also = "RawShares RawUsage"},
    {EXPORT_EVENTS, .first = "NodeName", .also = "TimeStart", .further = "State"},
    {EXPORT_PAST_RESERVATIONS, .first = "Name", .also = "TimeStart", .further = "TimeEnd"},
    {EXPORT_NONE, .first = "RunTime Duration Elapsed GPUs CPUs"}, // a table of jobs, or of nodes
    {EXPORT_USERS, .first = "User", .also = "DefAcct DefaultAccount"},
    {EXPORT_ASSOCIATIONS, .first = "Account", .also = "User",
     .further = "Share Shares Fairshare QOS " LIMIT_TITLES},
    {EXPORT_PARENTS, .first = "Account", .also = "ParentName ParName"},
    {EXPORT_QOS, .first = "Name", .also = QOS_TITLES " " LIMIT_TITLES},
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

// Whether `text` begins with the whole of a word. It may part it, as "Node Name" does NodeName.
static bool begins_with_word(const char *text, const char *word, size_t length)
{
    for (size_t index = 0; index < length; index++) {
        if (index > 0 && isupper((unsigned char)word[index]) && *text && strchr(" _-", *text))
            text++;
        if (tolower((unsigned char)*text) != tolower((unsigned char)word[index]))
            return false;
        text++;
    }
    return word_length(text) == 0;
}

// Whether `text` begins with one of `words`, which have a space between them.
static bool is_one_of(const char *text, const char *words)
{
    if (!isalpha((unsigned char)*text))
        return false;

    while (*words) {
        size_t length = word_length(words);
        if (begins_with_word(text, words, length))
            return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

static bool is_key_of(const char *text, const char *words)
{
    const char *rest = text + word_length(text);
    return rest[strspn(rest, " \t")] == '=' && is_one_of(text, words);
}

// Whether any word of the line, before a comment, passes `test`. NULL for `words` asks for nothing.
static bool line_has(const char *line, const char *words,
                     bool (*test)(const char *text, const char *words))
{
    if (!words)
        return true;

    for (const char *text = line; *text != '\n' && *text != '#';) {
        size_t length = word_length(text);
        if (length > 0 && test(text, words))
            return true;
        text += length > 0 ? length : 1;
    }
    return false;
}

static bool has_key_marker(const struct text *text, const struct marker *marker)
{
    for (const char *line = text->bytes; *line; line = next_line(line)) {
        const char *start = line + strspn(line, " \t");
        if (is_key_of(start, marker->first) && line_has(start, marker->also, is_key_of))
            return true;
    }
    return false;
}

// A header has titles, and what parts them. Prose, a prompt or a quoted command has more.
static bool may_be_header(const char *line)
{
    size_t length = strcspn(line, ":=$.()`\n");
    if (line[length] != '\n')
        return false;
    return !line_has(line, "sacctmgr sshare the of and is for", is_one_of);
}

static const struct marker *find_title_marker(const char *line)
{
    for (size_t index = 0; index < LENGTH(TITLE_MARKERS); index++) {
        const struct marker *marker = &TITLE_MARKERS[index];
        if (line_has(line, marker->first, is_one_of) && line_has(line, marker->also, is_one_of) &&
            line_has(line, marker->further, is_one_of))
            return marker;
    }
    return NULL;
}

const char *export_table_header(const struct text *text)
{
    const char *line = text->bytes;
    for (int number = 1; *line && number <= MAX_HEADER_LINE; number++) {
        const struct marker *marker = may_be_header(line) ? find_title_marker(line) : NULL;
        if (marker)
            return marker->kind == EXPORT_NONE ? NULL : line;
        line = next_line(line);
    }
    return NULL;
}

// squeue and sprio print some of sacct's titles and keys too, but never how long a job ran.
static bool is_history(const struct text *text)
{
    if (sacct_json_recognise(text))
        return strstr(text->bytes, "\"job_id\"") != NULL;

    size_t line_number;
    const char *header = sacct_find_header(text, &line_number);
    if (!header)
        return sacct_recognise(text);
    if (header[strcspn(header, "=\n")] == '=')
        return false;
    return line_has(header, "Elapsed ElapsedRaw Start End ExitCode", is_one_of);
}

static bool starts_with_line(const struct text *text, const char *start)
{
    return starts_with(text->bytes, start);
}

struct phrase export_moment(const struct text *text)
{
    const char *start = text->bytes;
    if (starts_with_line(text, SETTINGS_HEADING))
        start += strlen(SETTINGS_HEADING);
    else if (!*start || next_line(start)[strspn(next_line(start), " \n")] != '\0')
        return (struct phrase){0};

    struct phrase moment = phrase_of("%.*s", (int)strcspn(start, "\n"), start);
    int64_t date;
    if (date_parse(moment.text, DATE_ORDER_UNKNOWN, &date) != DATE_READ)
        return (struct phrase){0};
    return moment;
}

enum export_kind export_recognise_unless_history(const struct text *text)
{
    if (starts_with_line(text, "#!"))
        return EXPORT_NONE;
    if (starts_with_line(text, SETTINGS_HEADING))
        return EXPORT_SETTINGS;
    if (starts_with_line(text, "No reservations in the system"))
        return EXPORT_RESERVATIONS;

    if (starts_with_line(text, "No licenses configured"))
        return EXPORT_LICENCES;
    if (*export_moment(text).text)
        return EXPORT_MOMENT;
    if (capture_note_recognise(text))
        return EXPORT_CAPTURE_NOTE;
    if (kubernetes_recognise(text))
        return EXPORT_KUBERNETES;
    if (snapshot_recognise(text))
        return EXPORT_QUEUE;
    if (node_json_recognise(text))
        return EXPORT_NODES;

    const char *header = export_table_header(text);
    if (header)
        return find_title_marker(header)->kind;

    for (size_t index = 0; index < LENGTH(KEY_MARKERS); index++)
        if (has_key_marker(text, &KEY_MARKERS[index]))
            return KEY_MARKERS[index].kind;
    return EXPORT_NONE;
}

enum export_kind export_recognise(const struct text *text)
{
    enum export_kind kind = export_recognise_unless_history(text);
    if (kind == EXPORT_NONE && !starts_with_line(text, "#!") && is_history(text))
        return EXPORT_HISTORY;
    return kind;
}

int export_detail(const struct text *text, enum export_kind kind)
{
    if (kind == EXPORT_QUEUE)
        return snapshot_detail(text);
    if (kind == EXPORT_NODES)
        return node_json_recognise(text) ? node_json_detail(text) : NODE_JSON_MAX_DETAIL + 1;
    return 0;
}

bool export_lacks_jobs(const struct text *text, enum export_kind kind)
{
    if (kind == EXPORT_QUEUE)
        return !snapshot_has_jobs(text);

    // In fixed width, a row of dashes follows the header.
    size_t line_number;
    const char *header = kind == EXPORT_HISTORY ? sacct_find_header(text, &line_number) : NULL;
    return header && next_line(header)[strspn(next_line(header), "- \t\n")] == '\0';
}

bool export_advise(enum export_kind kind, struct error *error)
{
    error_append(error, ". Export it with: %s", EXPORT_TYPES[kind].command);
    return false;
}
