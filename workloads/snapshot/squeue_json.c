// Reads the output of `squeue --json`, and of `scontrol --json show job`, which is the same. Slurm
// 22.05 writes plain numbers and words. Later releases wrap most numbers in an object, and write a
// state or an option as a list of flags.
#include "base/io/json.h"
#include "base/io/json_items.h"
#include "base/io/skim.h"
#include "workloads/snapshot/slurm_job.h"

// Slurm writes "no value" and "infinite" as the two largest numbers of 32 bits.
#define NO_VALUE (UINT32_MAX - 1)

enum value_form {
    FORM_TEXT,
    FORM_NUMBER,
    FORM_POSITIVE, // a number for which 0 stands for none
};

static const struct {
    const char *name;
    enum slurm_key key;
    enum value_form form;
} MEMBERS[] = {
    {"job_id", KEY_JOB_ID, FORM_NUMBER},
    {"array_job_id", KEY_ARRAY_ID, FORM_POSITIVE},
    {"array_task_id", KEY_ARRAY_TASKS, FORM_NUMBER},
    {"array_task_string", KEY_ARRAY_TASKS, FORM_TEXT},
    {"array_max_tasks", KEY_ARRAY_THROTTLE, FORM_POSITIVE},
    {"het_job_id", KEY_HET_ID, FORM_POSITIVE},
    {"het_job_offset", KEY_HET_OFFSET, FORM_NUMBER},
    {"name", KEY_NAME, FORM_TEXT},
    {"user_id", KEY_USER, FORM_NUMBER},
    {"user_name", KEY_USER, FORM_TEXT},
    {"priority", KEY_PRIORITY, FORM_NUMBER},
    {"nice", KEY_NICE, FORM_NUMBER},
    {"account", KEY_ACCOUNT, FORM_TEXT},
    {"qos", KEY_QOS, FORM_TEXT},
    {"job_state", KEY_STATE, FORM_TEXT},
    {"state_reason", KEY_REASON, FORM_TEXT},
    {"dependency", KEY_DEPENDENCY, FORM_TEXT},
    {"requeue", KEY_REQUEUE, FORM_NUMBER},
    {"time_limit", KEY_LIMIT, FORM_POSITIVE},
    {"time_minimum", KEY_MIN_TIME, FORM_POSITIVE},
    {"submit_time", KEY_SUBMIT_TIME, FORM_POSITIVE},
    {"eligible_time", KEY_ELIGIBLE_TIME, FORM_POSITIVE},
    {"accrue_time", KEY_ACCRUE_TIME, FORM_POSITIVE},
    {"start_time", KEY_START_TIME, FORM_POSITIVE},
    {"end_time", KEY_END_TIME, FORM_POSITIVE},
    {"deadline", KEY_DEADLINE, FORM_POSITIVE},
    {"suspend_time", KEY_SUSPEND_TIME, FORM_POSITIVE},
    {"last_sched_evaluation", KEY_LAST_EVALUATION, FORM_POSITIVE},
    {"partition", KEY_PARTITION, FORM_TEXT},
    {"required_nodes", KEY_REQUIRED_NODES, FORM_TEXT},
    {"excluded_nodes", KEY_EXCLUDED_NODES, FORM_TEXT},
    {"nodes", KEY_NODE_LIST, FORM_TEXT},
    {"node_count", KEY_NODES, FORM_NUMBER},
    {"cpus", KEY_CPUS, FORM_POSITIVE},
    {"tasks", KEY_TASKS, FORM_POSITIVE},
    {"cpus_per_task", KEY_CPUS_PER_TASK, FORM_POSITIVE},
    {"tres_req_str", KEY_REQUESTED_TRES, FORM_TEXT},
    {"tres_alloc_str", KEY_ALLOCATED_TRES, FORM_TEXT},
    {"tasks_per_node", KEY_TASKS_PER_NODE, FORM_POSITIVE},
    {"minimum_cpus_per_node", KEY_MIN_CPUS, FORM_POSITIVE},
    {"memory_per_node", KEY_MEMORY_PER_NODE, FORM_NUMBER},
    {"memory_per_cpu", KEY_MEMORY_PER_CPU, FORM_POSITIVE},
    {"features", KEY_FEATURES, FORM_TEXT},
    {"prefer", KEY_PREFER, FORM_TEXT},
    {"resv_name", KEY_RESERVATION, FORM_TEXT},
    {"contiguous", KEY_CONTIGUOUS, FORM_NUMBER},
    {"licenses", KEY_LICENCES, FORM_TEXT},
    {"cpus_per_tres", KEY_CPUS_PER_TRES, FORM_TEXT},
    {"memory_per_tres", KEY_MEMORY_PER_TRES, FORM_TEXT},
    {"tres_per_job", KEY_TRES_PER_JOB, FORM_TEXT},
    {"tres_per_node", KEY_TRES_PER_NODE, FORM_TEXT},
    {"tres_per_socket", KEY_TRES_PER_SOCKET, FORM_TEXT},
    {"tres_per_task", KEY_TRES_PER_TASK, FORM_TEXT},
    {"tasks_per_tres", KEY_TASKS_PER_TRES, FORM_POSITIVE},
};

// A word in one of the job's members, and what scontrol prints for it.
static const struct {
    const char *member;
    const char *word;
    enum slurm_key key;
    const char *value;
} FLAGS[] = {
    {"shared", "none", KEY_OVERSUBSCRIBE, "NO"},
    {"shared", "shared", KEY_OVERSUBSCRIBE, "YES"},
    {"shared", "oversubscribe", KEY_OVERSUBSCRIBE, "YES"},
    {"shared", "user", KEY_OVERSUBSCRIBE, "USER"},
    {"shared", "mcs", KEY_OVERSUBSCRIBE, "MCS"},
    {"shared", "topo", KEY_OVERSUBSCRIBE, "TOPO"},
    {"flags", "GRES_ENFORCE_BIND", KEY_BINDING, "Yes"},
    {"flags", "GRES_BINDING_ENFORCED", KEY_BINDING, "Yes"},
    {"flags", "GRES_DISABLE_BIND", KEY_BINDING, "No"},
    {"flags", "GRES_BINDING_DISABLED", KEY_BINDING, "No"},
    {"flags", "KILL_INV_DEP", KEY_KILL_ON_INVALID, "Yes"},
    {"flags", "KILL_INVALID_DEPENDENCY", KEY_KILL_ON_INVALID, "Yes"},
    {"flags", "NO_KILL_INV_DEP", KEY_KILL_ON_INVALID, "No"},
    {"flags", "NO_KILL_INVALID_DEPENDENCY", KEY_KILL_ON_INVALID, "No"},
};

// The members that the functions below read by name.
static const char *const OTHER_MEMBERS[] = {
    "threads_per_core", "max_nodes",     "required_switches", "maximum_switch_wait_time",
    "pre_sus_time",     "job_resources", "gres_detail"};

// sacct's JSON has a list of jobs too. If it is empty, only the rest tells the two apart.
bool squeue_json_recognise(const struct text *text)
{
    const char *bytes = text->bytes;
    if (bytes[strspn(bytes, " \t\n")] != '{' || !strstr(bytes, "\"jobs\""))
        return false;
    return strstr(bytes, "\"job_state\"") || strstr(bytes, "\"last_backfill\"") ||
           (strstr(bytes, "\"openapi/v0") && !strstr(bytes, "\"job_id\""));
}

// False if the member is no whole number that is set.
static bool read_number(const json_t *value, int64_t *number)
{
    if (json_is_true(json_object_get(value, "set")))
        value = json_object_get(value, "number");
    if (json_is_boolean(value)) {
        *number = json_is_true(value);
        return true;
    }

    double real = json_number_value(value);
    if (!json_is_number(value) || real < INT32_MIN || real >= NO_VALUE)
        return false;
    *number = (int64_t)real;
    return true;
}

// 0 if it has none.
static int64_t number_of(const json_t *object, const char *path)
{
    int64_t number = 0;
    return read_number(json_find(object, path), &number) ? max_i64(number, 0) : 0;
}

// Of a list, the first word is the state itself. NULL for an empty text.
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(json_is_array(value) ? json_array_get(value, 0) : value);
    return text && *text ? text : NULL;
}

static bool has_word(const json_t *value, const char *word)
{
    for (size_t index = 0; index < json_array_size(value); index++)
        if (has_word(json_array_get(value, index), word))
            return true;
    return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

static void take_members(struct slurm_queue *queue, const json_t *item)
{
    for (size_t index = 0; index < LENGTH(MEMBERS); index++) {
        const json_t *value = json_object_get(item, MEMBERS[index].name);
        enum value_form form = MEMBERS[index].form;
        const char **slot = &queue->job.values[MEMBERS[index].key];

        int64_t number;
        if (form == FORM_TEXT && text_of(value))
            *slot = text_of(value);
        else if (form != FORM_TEXT && read_number(value, &number) &&
                 (form == FORM_NUMBER || number > 0))
            *slot = arena_format(&queue->scratch, "%lld", (long long)number);
    }

    for (size_t index = 0; index < LENGTH(FLAGS); index++)
        if (has_word(json_object_get(item, FLAGS[index].member), FLAGS[index].word))
            queue->job.values[FLAGS[index].key] = FLAGS[index].value;
}

// For what scontrol writes in another way, or as one value.
static void take_other_values(struct slurm_queue *queue, const json_t *item)
{
    const char **values = queue->job.values;
    struct arena *arena = &queue->scratch;
    if (!values[KEY_LIMIT])
        values[KEY_LIMIT] = "UNLIMITED";
    if (!values[KEY_ACCRUE_TIME])
        values[KEY_ACCRUE_TIME] = "Unknown";
    if (!values[KEY_MEMORY_PER_NODE] && !values[KEY_MEMORY_PER_CPU])
        values[KEY_MEMORY_PER_NODE] = "0";
    if (number_of(item, "threads_per_core") == 1)
        values[KEY_THREADS] = "0:0:*:1";

    long long max_nodes = number_of(item, "max_nodes");
    if (max_nodes > 0 && values[KEY_NODES])
        values[KEY_NODES] = arena_format(arena, "%s-%lld", values[KEY_NODES], max_nodes);

    long long switches = number_of(item, "required_switches");
    long long switch_wait = number_of(item, "maximum_switch_wait_time");
    if (switches > 0)
        values[KEY_SWITCHES] = arena_format(arena, "%lld@0:%lld", switches, switch_wait);

    if (slurm_job_is(&queue->job, KEY_STATE, "SUSPENDED"))
        values[KEY_RUN_TIME] =
            arena_format(arena, "0:%lld", (long long)number_of(item, "pre_sus_time"));
}

// Up to Slurm 23.11, a node has an object of sockets, each with an object of the job's cores.
static int64_t count_cores(const json_t *node)
{
    int64_t cores = 0;
    const char *key;
    json_t *socket;
    json_object_foreach (json_object_get(node, "sockets"), key, socket) {
        cores += (int64_t)json_object_size(json_object_get(socket, "cores"));
    }
    return cores;
}

static void take_details(struct slurm_job *job, const json_t *item)
{
    const json_t *nodes = json_find(item, "job_resources.nodes.allocation");
    if (!nodes)
        nodes = json_find(item, "job_resources.allocated_nodes");

    for (size_t index = 0; index < json_array_size(nodes); index++) {
        const json_t *node = json_array_get(nodes, index);
        const char *name = text_of(json_object_get(node, "name"));
        int64_t memory = number_of(node, "memory.allocated") + number_of(node, "memory_allocated");
        struct slurm_node_detail detail = {
            .nodes = name ? name : json_text(node, "nodename"),
            .cpus = number_of(node, "cpus.count") + count_cores(node),
            .memory = min_i64(memory * MIB, MEMORY_MAX),
            .gres = text_of(json_array_get(json_object_get(item, "gres_detail"), index)),
        };
        array_push(&job->details, detail);
    }
}

static bool visit_job(void *context, const json_t *item, size_t line, struct error *error)
{
    struct slurm_queue *queue = context;
    queue->job.origin = (struct origin){.source = queue->trace->text->path, .line = line};
    take_members(queue, item);
    take_other_values(queue, item);
    take_details(&queue->job, item);
    return slurm_queue_add_job(queue, error);
}

// From Slurm 23.02 on, the output says when it was made, after the list of jobs.
static void read_moment(struct snapshot *snapshot, const struct text *text)
{
    static const char KEY[] = "\"last_update\":";
    const char *key = strstr(text->bytes, KEY);
    if (!key)
        return;

    struct span value = {.start = key + strlen(KEY), .end = text->bytes + text->size};
    int64_t moment = skim_number(skim_member(value, "number"), 0);
    if (moment > 0 && moment < NO_VALUE) {
        snapshot->latest = max_i64(snapshot->latest, moment * SECOND);
        snapshot->latest_is_moment = true;
    }
}

static void list_members(struct intern *members)
{
    for (size_t index = 0; index < LENGTH(MEMBERS); index++)
        intern_add_text(members, MEMBERS[index].name);
    for (size_t index = 0; index < LENGTH(FLAGS); index++)
        intern_add_text(members, FLAGS[index].member);
    for (size_t index = 0; index < LENGTH(OTHER_MEMBERS); index++)
        intern_add_text(members, OTHER_MEMBERS[index]);
}

bool squeue_json_read(struct snapshot *snapshot, const struct trace *trace, struct error *error)
{
    struct slurm_queue queue = {.snapshot = snapshot, .trace = trace};
    struct intern members = {0};
    list_members(&members);

    struct json_visitor visitor = {.wanted = &members, .visit = visit_job, .context = &queue};
    bool ok = json_visit_items(trace->text, "jobs", visitor, error);
    slurm_queue_free(&queue);
    intern_free(&members);

    snapshot->has_unix_times = true;
    read_moment(snapshot, trace->text);
    return ok;
}
