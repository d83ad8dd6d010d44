// Writes the options of sbatch that would ask for a job again. Slurm prints a number for
// everything, also where the user gave none, and some of those would bind the job if they were
// given. So each is written only where it differs from what Slurm would have put in.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/strings.h"
#include "workloads/snapshot/slurm_job.h"

struct option_writer {
    const struct slurm_job *job;
    struct arena *scratch;
    byte_array text;
};

// Each is 0 if the job does not say.
struct job_counts {
    int64_t min_nodes;
    int64_t max_nodes;
    int64_t tasks;
    int64_t tasks_per_node;
    int64_t cpus;
    int64_t cpus_per_task;
    int64_t min_cpus;
};

// An option that takes a key's value as it is.
struct plain_option {
    enum slurm_key key;
    const char *option;
};

// An option that a key's value stands for.
struct flag_option {
    enum slurm_key key;
    const char *value;
    const char *option;
};

static const struct plain_option PLAIN_OPTIONS[] = {
    {KEY_PARTITION, "--partition"},
    {KEY_FEATURES, "--constraint"},
    {KEY_TASKS_PER_TRES, "--ntasks-per-gpu"},
};

// These have done their work once a job runs. Some only earn the warning that they are not
// modelled.
static const struct plain_option WAITING_OPTIONS[] = {
    {KEY_REQUIRED_NODES, "--nodelist"}, {KEY_EXCLUDED_NODES, "--exclude"},
    {KEY_SWITCHES, "--switches"},       {KEY_MIN_TIME, "--time-min"},
    {KEY_DEADLINE, "--deadline"},       {KEY_PREFER, "--prefer"},
};

static const struct flag_option FLAG_OPTIONS[] = {
    {KEY_OVERSUBSCRIBE, "NO", "--exclusive"},
    {KEY_OVERSUBSCRIBE, "USER", "--exclusive=user"},
    {KEY_OVERSUBSCRIBE, "MCS", "--exclusive=mcs"},
    {KEY_OVERSUBSCRIBE, "TOPO", "--exclusive=topo"},
    {KEY_OVERSUBSCRIBE, "YES", "--oversubscribe"},
    {KEY_CONTIGUOUS, "1", "--contiguous"},
    {KEY_BINDING, "Yes", "--gres-flags=enforce-binding"},
    {KEY_BINDING, "No", "--gres-flags=disable-binding"},
    {KEY_KILL_ON_INVALID, "Yes", "--kill-on-invalid-dep=yes"},
    {KEY_KILL_ON_INVALID, "No", "--kill-on-invalid-dep=no"},
};

static void put_flag(struct option_writer *writer, const char *option)
{
    bytes_put(&writer->text, writer->text.count > 0 ? " " : "");
    bytes_put(&writer->text, option);
}

// No value of Slurm's has a blank or a quote, so one that does is cut short there.
static void put_option(struct option_writer *writer, const char *option, const char *value)
{
    put_flag(writer, option);
    bytes_put(&writer->text, "=");
    bytes_append(&writer->text, value, strcspn(value, " \t\n'\""));
}

static void put_count(struct option_writer *writer, const char *option, int64_t count)
{
    put_option(writer, option, exact_count(count).text);
}

static void put_plain_options(struct option_writer *writer, const struct plain_option *options,
                              size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (writer->job->values[options[index].key])
            put_option(writer, options[index].option, writer->job->values[options[index].key]);
}

static struct gpu_list gpus_under(struct option_writer *writer, enum slurm_key key)
{
    return gpu_list_read(writer->job->values[key], writer->scratch);
}

// NumNodes has a maximum only if the user gave --nodes. Its minimum is Slurm's guess at what the
// job will get, and the one that was asked for is among the TRES.
static void read_node_range(const struct slurm_job *job, struct job_counts *counts)
{
    const char *dash = strchr(job->values[KEY_NODES], '-');
    if (dash)
        slurm_count(dash + 1, &counts->max_nodes);

    const char *tres = job->values[KEY_REQUESTED_TRES];
    const char *asked = tres_list_find(tres ? tres : job->values[KEY_TRES], "node");
    if (asked)
        counts->min_nodes = min_i64(counts->min_nodes, strtoll(asked, NULL, 10));
    counts->min_nodes = max_i64(counts->min_nodes, 1);
}

static bool read_counts(const struct slurm_job *job, size_t node_count, struct job_counts *counts,
                        struct error *error)
{
    if (!slurm_job_count(job, KEY_NODES, &counts->min_nodes, error) ||
        !slurm_job_count(job, KEY_TASKS, &counts->tasks, error) ||
        !slurm_job_count(job, KEY_TASKS_PER_NODE, &counts->tasks_per_node, error) ||
        !slurm_job_count(job, KEY_CPUS, &counts->cpus, error) ||
        !slurm_job_count(job, KEY_CPUS_PER_TASK, &counts->cpus_per_task, error) ||
        !slurm_job_count(job, KEY_MIN_CPUS, &counts->min_cpus, error))
        return false;

    read_node_range(job, counts);
    if (node_count > 0) {
        counts->min_nodes = (int64_t)node_count;
        counts->max_nodes = (int64_t)node_count;
    }

    // The JSON of Slurm 22.05 has no CPUs for each task.
    if (counts->cpus_per_task == 0 && counts->tasks > 0)
        counts->cpus_per_task = counts->cpus / counts->tasks;
    return true;
}

static void put_nodes_and_tasks(struct option_writer *writer, struct job_counts counts)
{
    if (counts.max_nodes > counts.min_nodes)
        put_option(
            writer, "--nodes",
            phrase_of("%lld-%lld", (long long)counts.min_nodes, (long long)counts.max_nodes).text);
    else if (counts.max_nodes > 0 || counts.min_nodes > 1)
        put_count(writer, "--nodes", counts.min_nodes);

    if (counts.tasks_per_node > 0)
        put_count(writer, "--ntasks-per-node", counts.tasks_per_node);

    bool is_implied = counts.tasks <= counts.min_nodes ||
                      counts.tasks == (wide_int)counts.min_nodes * counts.tasks_per_node;
    if (!is_implied || (counts.tasks > 0 && gpus_under(writer, KEY_TRES_PER_TASK).count > 0))
        put_count(writer, "--ntasks", counts.tasks);
}

static void put_cpus(struct option_writer *writer, struct job_counts counts)
{
    // CpusPerTres may be the partition's default, which the job's own --cpus-per-task overrules.
    int64_t cpus_per_gpu = gpus_under(writer, KEY_CPUS_PER_TRES).count;
    bool has_own_cpus = writer->job->values[KEY_CPUS_PER_TASK] && counts.cpus_per_task > 1 &&
                        counts.cpus_per_task <= counts.min_cpus;
    if (cpus_per_gpu > 0 && !has_own_cpus) {
        put_count(writer, "--cpus-per-gpu", cpus_per_gpu);
        return;
    }

    int64_t cpus_per_task = max_i64(counts.cpus_per_task, 1);
    if (cpus_per_task > 1)
        put_count(writer, "--cpus-per-task", cpus_per_task);
    if (counts.min_cpus > (wide_int)cpus_per_task * max_i64(counts.tasks_per_node, 1))
        put_count(writer, "--mincpus", counts.min_cpus);

    const char *threads = writer->job->values[KEY_THREADS];
    const char *colon = threads ? strrchr(threads, ':') : NULL;
    if (colon && strcmp(colon, ":1") == 0)
        put_flag(writer, "--threads-per-core=1");
}

static void put_gpus(struct option_writer *writer, const char *option, enum slurm_key key)
{
    struct gpu_list gpus = gpus_under(writer, key);
    if (gpus.count > 0 && gpus.type)
        put_option(writer, option,
                   arena_format(writer->scratch, "%s:%lld", gpus.type, (long long)gpus.count));
    else if (gpus.count > 0)
        put_count(writer, option, gpus.count);
}

// Each item is written without the "gres/" or "gres:" that Slurm puts before it.
static void put_gres(struct option_writer *writer)
{
    const char *text = writer->job->values[KEY_TRES_PER_NODE];
    if (!text)
        return;

    byte_array list = {0};
    bytes_put(&list, "");
    for (char *rest = arena_text(writer->scratch, text); rest;) {
        char *item = strsep(&rest, ",");
        if (starts_with(item, "gres/") || starts_with(item, "gres:"))
            item += strlen("gres/");
        bytes_put(&list, item);
        bytes_put(&list, rest ? "," : "");
    }
    put_option(writer, "--gres", list.items);
    array_free(&list);
}

static bool read_memory(const struct slurm_job *job, enum slurm_key key, int64_t *mebibytes,
                        struct error *error)
{
    const char *end;
    int64_t bytes;
    if (!job->values[key])
        return true;
    if (!slurm_memory(job->values[key], &end, &bytes) || *end != '\0')
        return slurm_job_fail(job, key, "4000M", error);
    *mebibytes = bytes / MIB;
    return true;
}

static void put_mebibytes(struct option_writer *writer, const char *option, int64_t mebibytes)
{
    if (mebibytes > 0 && mebibytes % 1024 == 0)
        put_option(writer, option, phrase_of("%lldG", (long long)mebibytes / 1024).text);
    else
        put_count(writer, option, mebibytes);
}

// Beside a memory for each GPU, that for each node is printed as 0, or as the same number.
static bool put_memory(struct option_writer *writer, struct error *error)
{
    int64_t per_node = -1;
    int64_t per_cpu = 0;
    if (!read_memory(writer->job, KEY_MEMORY_PER_NODE, &per_node, error) ||
        !read_memory(writer->job, KEY_MEMORY_PER_CPU, &per_cpu, error))
        return false;

    int64_t per_gpu = gpus_under(writer, KEY_MEMORY_PER_TRES).count;
    if (per_gpu > 0 && (per_node <= 0 || per_node == per_gpu))
        put_mebibytes(writer, "--mem-per-gpu", per_gpu);
    else if (per_cpu > 0)
        put_mebibytes(writer, "--mem-per-cpu", per_cpu);
    else if (per_node >= 0)
        put_mebibytes(writer, "--mem", per_node);
    return true;
}

static void put_other_options(struct option_writer *writer, const struct job_spec *spec)
{
    const struct slurm_job *job = writer->job;
    if (job->values[KEY_LIMIT] && job_spec_has(spec, FIELD_LIMIT))
        put_option(writer, "--time", job->values[KEY_LIMIT]);
    if (job->values[KEY_NICE] && !slurm_job_is(job, KEY_NICE, "0"))
        put_option(writer, "--nice", job->values[KEY_NICE]);

    for (size_t index = 0; index < LENGTH(FLAG_OPTIONS); index++)
        if (slurm_job_is(job, FLAG_OPTIONS[index].key, FLAG_OPTIONS[index].value))
            put_flag(writer, FLAG_OPTIONS[index].option);
}

bool slurm_job_write_options(struct slurm_queue *queue, size_t node_count, struct job_spec *spec,
                             struct error *error)
{
    struct job_counts counts = {0};
    if (!read_counts(&queue->job, node_count, &counts, error))
        return false;

    struct option_writer writer = {.job = &queue->job, .scratch = &queue->scratch};
    put_plain_options(&writer, PLAIN_OPTIONS, LENGTH(PLAIN_OPTIONS));
    put_nodes_and_tasks(&writer, counts);
    put_cpus(&writer, counts);
    put_gres(&writer);
    put_gpus(&writer, "--gpus", KEY_TRES_PER_JOB);
    put_gpus(&writer, "--gpus-per-task", KEY_TRES_PER_TASK);
    put_gpus(&writer, "--gpus-per-socket", KEY_TRES_PER_SOCKET);
    bool ok = put_memory(&writer, error);
    put_other_options(&writer, spec);
    if (node_count == 0)
        put_plain_options(&writer, WAITING_OPTIONS, LENGTH(WAITING_OPTIONS));

    job_spec_set_text(spec, FIELD_SBATCH, arena_text(&queue->snapshot->arena, writer.text.items));
    array_free(&writer.text);
    return ok;
}
