// Advice for a job that is given as sbatch's options. Each change is made to the options, and the
// request is then built anew, with the partition's defaults and the site's checks.
#include "sim/explain/advice_forms.h"

#include "workloads/sbatch/sbatch_edit.h"
#include "workloads/sbatch/sbatch_gpus.h"

static const char *options_of(const struct advice_search *search)
{
    return request_source(&search->original.request)->sbatch;
}

// No options at all would be no request.
static const char *or_default(const char *options)
{
    return *options ? options : "--ntasks=1";
}

static void add_options(const struct advice_search *search, const char *options,
                        struct phrase words, int64_t start)
{
    json_t *fields = json_object();
    json_put(fields, "sbatch", json_of_text(or_default(options)));
    advice_add_change(search, start, words, fields);
}

// `options` may be NULL, for a change that does not apply.
static void try_options(const struct advice_search *search, const char *options,
                        struct phrase words)
{
    if (!options)
        return;

    int64_t start;
    struct changed_job changed = advice_job_with(search, FIELD_SBATCH, or_default(options));
    if (advice_request_helps(search, changed.request, &start))
        add_options(search, options, words, start);
}

static void try_fewer_constraints(const struct advice_search *search)
{
    static const char *const CONSTRAINTS[] = {"nodelist", "exclude", "constraint", "exclusive"};
    const char *options = options_of(search);
    struct arena *arena = search->arena;
    for (size_t index = 0; index < LENGTH(CONSTRAINTS); index++) {
        const char *name = CONSTRAINTS[index];
        if (sbatch_value_of(options, name, arena))
            try_options(search, sbatch_without(options, name, arena),
                        phrase_of("without `--%s`", name));
    }

    if (search->original.request.gpu_model)
        try_options(search, sbatch_with_gpu_type(options, NULL, arena),
                    phrase_of("with GPUs of any type"));
}

static void try_gpus_anywhere(const struct advice_search *search)
{
    struct arena *arena = search->arena;
    const char *options =
        sbatch_with_gpus_anywhere(options_of(search), &search->original.request, arena);
    if (options)
        try_options(search, options,
                    phrase_of("with the same GPUs on any nodes (`--gpus=%.40s`)",
                              sbatch_value_of(options, "gpus", arena)));
}

enum option_kind { COUNTS_THINGS, COUNTS_NODES, COUNTS_GPUS, COUNTS_MEMORY };

// An option that gives an amount. They are lowered in this order.
static const struct amount_option {
    const char *name;
    enum option_kind kind;
    const char *noun;
    const char *scope;
} AMOUNT_OPTIONS[] = {
    {"cpus-per-task", COUNTS_THINGS, .noun = "CPU", .scope = " for each task"},
    {"cpus-per-gpu", COUNTS_THINGS, .noun = "CPU", .scope = " for each GPU"},
    {"mem", COUNTS_MEMORY, .scope = " on each node"},
    {"mem-per-cpu", COUNTS_MEMORY, .scope = " for each CPU"},
    {"mem-per-gpu", COUNTS_MEMORY, .scope = " for each GPU"},
    {"nodes", COUNTS_NODES, .noun = "node", .scope = ""},
    {"ntasks", COUNTS_THINGS, .noun = "task", .scope = ""},
    {"ntasks-per-node", COUNTS_THINGS, .noun = "task", .scope = " on each node"},
    {"gpus", COUNTS_GPUS, .noun = "GPU", .scope = ""},
    {"gres", COUNTS_GPUS, .noun = "GPU", .scope = " on each node"},
    {"gpus-per-node", COUNTS_GPUS, .noun = "GPU", .scope = " on each node"},
    {"gpus-per-task", COUNTS_GPUS, .noun = "GPU", .scope = " for each task"},
};

// 0 if the option is not given as one number.
static int64_t count_of(const struct advice_search *search, const char *name)
{
    const char *text = sbatch_value_of(options_of(search), name, search->arena);
    int64_t count = 0;
    if (!text || !slurm_count(text, &count))
        return 0;
    return count;
}

static int64_t amount_of(const struct advice_search *search, const struct amount_option *option)
{
    if (option->kind == COUNTS_GPUS)
        return sbatch_gpus_of(options_of(search), option->name, search->arena).count;
    if (option->kind != COUNTS_MEMORY)
        return count_of(search, option->name);

    const char *text = sbatch_value_of(options_of(search), option->name, search->arena);
    const char *end;
    int64_t bytes = 0;
    if (!text || !slurm_memory(text, &end, &bytes))
        return 0;
    return bytes;
}

// Fewer nodes have fewer of the job's tasks and GPUs in all, if it divides those evenly among them.
static const char *options_with_nodes(const struct advice_search *search, int64_t nodes)
{
    const char *options = sbatch_with_count(options_of(search), "nodes", nodes, search->arena);
    int64_t all_nodes = count_of(search, "nodes");
    if (all_nodes == 0)
        return options;

    int64_t tasks = count_of(search, "ntasks");
    if (tasks > 0 && tasks % all_nodes == 0)
        options = sbatch_with_count(options, "ntasks", tasks / all_nodes * nodes, search->arena);

    struct sbatch_gpus gpus = sbatch_gpus_of(options, "gpus", search->arena);
    if (gpus.count == 0 || gpus.count % all_nodes != 0)
        return options;
    gpus.count = gpus.count / all_nodes * nodes;
    return sbatch_with_gpus(options, gpus, search->arena);
}

// Each option that gives another amount than the job's own, with a blank before it.
static const char *changed_amounts(const struct advice_search *search, const char *options)
{
    const char *list = "";
    for (size_t index = 0; index < LENGTH(AMOUNT_OPTIONS); index++) {
        const char *name = AMOUNT_OPTIONS[index].name;
        const char *before = sbatch_value_of(options_of(search), name, search->arena);
        const char *after = sbatch_value_of(options, name, search->arena);
        if (after && (!before || strcmp(before, after) != 0))
            list = arena_format(search->arena, "%s --%s=%s", list, name, after);
    }
    return list;
}

static const char *memory_text(int64_t bytes, struct arena *arena)
{
    long long mebibytes = bytes / MIB;
    if (mebibytes % 1024 == 0)
        return arena_format(arena, "%lldG", mebibytes / 1024);
    return arena_format(arena, "%lldM", mebibytes);
}

static const char *options_with_amount(const struct advice_search *search,
                                       const struct amount_option *option, int64_t amount)
{
    const char *options = options_of(search);
    struct arena *arena = search->arena;
    if (option->kind == COUNTS_NODES)
        return options_with_nodes(search, amount);
    if (option->kind == COUNTS_MEMORY)
        return sbatch_with(options, option->name, memory_text(amount, arena), arena);
    if (option->kind == COUNTS_THINGS)
        return sbatch_with_count(options, option->name, amount, arena);

    struct sbatch_gpus gpus = sbatch_gpus_of(options, option->name, arena);
    gpus.count = amount;
    return sbatch_with_gpus(options, gpus, arena);
}

static struct changed_job with_amount(const struct advice_search *search, const void *option,
                                      int64_t amount)
{
    return advice_job_with(search, FIELD_SBATCH, options_with_amount(search, option, amount));
}

static void try_lowering(const struct advice_search *search, const struct amount_option *option)
{
    struct lowering lowering = {.original = amount_of(search, option),
                                .min_value = 1,
                                .step = 1,
                                .change = with_amount,
                                .what = option};
    if (option->kind == COUNTS_MEMORY)
        lowering.step = advice_memory_step(lowering.original);

    // Each node needs one of a total of GPUs.
    if (strcmp(option->name, "gpus") == 0)
        lowering.min_value = max_i64(search->original.request.nodes, 1);

    int64_t amount;
    int64_t start;
    if (!advice_lower(search, lowering, &amount, &start))
        return;

    struct phrase size = human_memory((double)amount);
    if (option->kind != COUNTS_MEMORY)
        size = human_count((double)amount, option->noun);

    const char *options = options_with_amount(search, option, amount);
    const char *changed = changed_amounts(search, options);
    struct phrase words = phrase_of("with %.20s%s (`%.50s`)", size.text, option->scope,
                                    changed + strspn(changed, " "));
    add_options(search, options, words, start);
}

void advice_try_sbatch(const struct advice_search *search)
{
    try_fewer_constraints(search);
    try_gpus_anywhere(search);
    for (size_t index = 0; index < LENGTH(AMOUNT_OPTIONS); index++)
        try_lowering(search, &AMOUNT_OPTIONS[index]);
}
