// Advice for a job whose size is in plain job fields.
#include "sim/explain/advice_forms.h"

#include "sim/explain/request_unit.h"

// `request` is the job's own, but without `field`.
static void try_without(const struct advice_search *search, const char *field,
                        struct request request)
{
    int64_t start;
    if (advice_request_helps(search, request, &start))
        advice_add_change(search, start, phrase_of("without its `%s`", field),
                          json_pack("{sn}", field));
}

static void try_fewer_constraints(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    if (original->nodes) {
        struct request request = *original;
        request.nodes = 0;
        try_without(search, "nodes", request);
    }

    if (original->max_per_node) {
        struct request request = *original;
        request.max_per_node = 0;
        try_without(search, "max_per_node", request);
    }

    if (original->gpu_model) {
        struct request request = *original;
        request.gpu_model = NULL;
        try_without(search, "gpu_model", request);
    }

    if (original->labels) {
        struct request request = *original;
        request.labels = NULL;
        try_without(search, "labels", request);
    }
}

// A new value for a job field that is an amount of memory.
static json_t *json_of_bytes(int64_t bytes)
{
    return json_sprintf("%lldB", (long long)bytes);
}

// Each task becomes so many smaller ones, which may go on any node.
static struct request split_tasks(struct request request, int64_t parts)
{
    request.tasks *= parts;
    request.cpus /= parts;
    request.memory /= parts;
    request.gpus /= parts;
    request.nodes = 0;
    request.max_per_node = 0;
    return request;
}

static void add_split_change(const struct advice_search *search, const struct request *split,
                             int64_t start)
{
    struct phrase task_size;
    if (split->gpus)
        task_size = human_count(in_wholes(split->gpus), "GPU");
    else
        task_size = human_count(in_wholes(split->cpus), "CPU");
    struct phrase tasks = human_count((double)split->tasks, "task");
    bool named_nodes = strcmp(request_unit_of(&search->original.request).name, "node") == 0;

    json_t *fields = json_object();
    json_put_number(fields, "tasks", (double)split->tasks);
    json_put_number(fields, "gpus", in_wholes(split->gpus));
    json_put_number(fields, "cpus", in_wholes(split->cpus));
    json_put(fields, "memory", json_of_bytes(split->memory));
    json_put(fields, "nodes", json_null());
    json_put(fields, "max_per_node", json_null());
    struct phrase words = phrase_of("as %.30s of %.30s%s", tasks.text, task_size.text,
                                    named_nodes ? " on any nodes" : "");
    advice_add_change(search, start, words, fields);
}

// Looks for the fewest parts that help. A task's GPUs, or else its CPUs, must divide evenly.
static void try_smaller_tasks(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    int64_t amount = original->gpus ? original->gpus : original->cpus;
    if (amount % WHOLE != 0 || original->resources)
        return;

    int64_t whole_units = amount / WHOLE;
    int64_t max_parts = min_i64(whole_units, CLUSTER_MAX_GPUS_PER_NODE);
    for (int64_t parts = 2; parts <= max_parts; parts++) {
        if (original->tasks * parts > COUNT_MAX)
            return;
        if (whole_units % parts != 0)
            continue;

        struct request split = split_tasks(*original, parts);
        int64_t start;
        if (advice_request_helps(search, split, &start)) {
            add_split_change(search, &split, start);
            return;
        }
    }
}

// A job field that gives an amount for each task.
struct amount_field {
    const char *name;
    const char *noun; // for the sentence of advice
    size_t offset;    // of an int64_t in struct request
    bool is_memory;
    int64_t step;
    int64_t min_value;
};

static struct changed_job with_amount(const struct advice_search *search, const void *what,
                                      int64_t value)
{
    const struct amount_field *field = what;
    struct changed_job changed = search->original;
    memcpy((char *)&changed.request + field->offset, &value, sizeof value);
    return changed;
}

static void try_lower_amount(const struct advice_search *search, const struct amount_field *field)
{
    const struct request *original = &search->original.request;
    struct lowering lowering = {
        .min_value = field->min_value, .step = field->step, .change = with_amount, .what = field};
    memcpy(&lowering.original, (const char *)original + field->offset, sizeof lowering.original);

    int64_t value;
    int64_t start;
    if (!advice_lower(search, lowering, &value, &start))
        return;

    json_t *fields = json_object();
    struct phrase amount;
    if (field->is_memory) {
        amount = phrase_of("%.30s of %s", human_memory((double)value).text, field->noun);
        json_put(fields, field->name, json_of_bytes(value));
    } else {
        amount = human_count(in_wholes(value), field->noun);
        json_put_number(fields, field->name, in_wholes(value));
    }

    struct phrase words = phrase_of("with %.50s", amount.text);
    if (original->tasks > 1)
        words = phrase_of("%.60s for each %s", words.text, request_unit_of(original).name);
    advice_add_change(search, start, words, fields);
}

// Whether the job names its nodes, and gives each the same number of tasks.
static bool has_equal_nodes(const struct request *request)
{
    return request->nodes > 1 && request->tasks % request->nodes == 0;
}

static struct changed_job with_tasks(const struct advice_search *search, const void *what,
                                     int64_t tasks)
{
    (void)what;
    struct changed_job changed = search->original;
    changed.request.tasks = tasks;
    return changed;
}

static struct changed_job with_nodes(const struct advice_search *search, const void *what,
                                     int64_t nodes)
{
    const struct request *original = &search->original.request;
    struct changed_job changed =
        with_tasks(search, what, original->tasks / original->nodes * nodes);
    changed.request.nodes = nodes;
    return changed;
}

static void try_fewer_tasks(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    struct lowering lowering = {.original = original->tasks,
                                .min_value = max_i64(original->nodes, 1),
                                .step = 1,
                                .change = with_tasks};
    int64_t tasks;
    int64_t start;
    if (!advice_lower(search, lowering, &tasks, &start))
        return;

    struct phrase count = human_count((double)tasks, request_unit_of(original).name);
    advice_add_change(search, start, phrase_of("with %.40s", count.text),
                      json_pack("{sI}", "tasks", (json_int_t)tasks));
}

static void try_fewer_nodes(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    struct lowering lowering = {
        .original = original->nodes, .min_value = 1, .step = 1, .change = with_nodes};
    int64_t nodes;
    int64_t start;
    if (!has_equal_nodes(original) || !advice_lower(search, lowering, &nodes, &start))
        return;

    json_int_t tasks = with_nodes(search, NULL, nodes).request.tasks;
    advice_add_change(search, start,
                      phrase_of("with %.40s", human_count((double)nodes, "node").text),
                      json_pack("{sIsI}", "nodes", (json_int_t)nodes, "tasks", tasks));
}

static void try_asking_for_less(const struct advice_search *search)
{
    const struct request *original = &search->original.request;
    const struct amount_field beside_gpus[] = {
        {"cpus", .noun = "CPU", .offset = offsetof(struct request, cpus), .step = WHOLE,
         .min_value = WHOLE},
        {"memory", .noun = "memory", .offset = offsetof(struct request, memory), .is_memory = true,
         .step = advice_memory_step(original->memory), .min_value = 1},
        {"gpu_memory", .noun = "GPU memory", .offset = offsetof(struct request, gpu_memory),
         .is_memory = true, .step = advice_memory_step(original->gpu_memory), .min_value = 1},
    };
    for (size_t index = 0; index < LENGTH(beside_gpus); index++)
        try_lower_amount(search, &beside_gpus[index]);

    try_fewer_nodes(search);
    try_fewer_tasks(search);

    // Nobody who asks for a whole GPU is helped by advice to take a fraction of one.
    struct amount_field gpus = {"gpus", .noun = "GPU", .offset = offsetof(struct request, gpus),
                                .step = original->gpus > WHOLE ? WHOLE : WHOLE / 20,
                                .min_value = original->gpus >= WHOLE ? WHOLE : 1};
    try_lower_amount(search, &gpus);
}

// Whether the plain job fields describe the request in full. If they do not, a change to one of
// them would not mean what the advice says.
static bool is_plain_request(const struct request *request)
{
    if (request_next_part(request))
        return false;

    const struct request_ext *ext = request_ext(request);
    return !ext->refusal && !ext->layout.max_nodes && !ext->layout.gpus_are_per_node;
}

void advice_try_fields(const struct advice_search *search)
{
    if (!is_plain_request(&search->original.request))
        return;

    try_fewer_constraints(search);
    try_smaller_tasks(search);
    try_asking_for_less(search);
}
