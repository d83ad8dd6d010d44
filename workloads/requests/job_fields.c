#include "workloads/requests/job_fields.h"

#include <string.h>

#include "workloads/model/request_source.h"

static const struct keyword LIMIT_WORDS[] = {
    {"exact", .number = -MILLION}, {"none", .number = NEVER}, {"unlimited", .number = NEVER}, {0}};
static const struct keyword NONE_IS_NEVER[] = {{"none", .number = NEVER}, {0}};
static const struct keyword NONE_IS_ZERO[] = {{"none", .number = 0}, {0}};
static const struct keyword ANY_IS_ZERO[] = {{"any", .number = 0}, {0}};
static const struct keyword TRUE_OR_FALSE[] = {{"true", .number = 1}, {"false", .number = 0}, {0}};
static const struct keyword CHOICES[] = {
    {"true", .number = CHOICE_YES}, {"false", .number = CHOICE_NO}, {0}};

// clang-format off

// A field's kind follows from the type of its member. Any other type does not compile.
#define MEMBER(type, member)                                        \
    .offset = offsetof(type, member),                               \
    .kind = _Generic(((type *)NULL)->member,                        \
                     int64_t: FIELD_KIND_NUMBER,                    \
                     const char *: FIELD_KIND_TEXT,                 \
                     const struct resource *: FIELD_KIND_RESOURCES, \
                     const struct label *: FIELD_KIND_LABELS)

#define IN_REQUEST(member) .home = FIELD_HOME_REQUEST, MEMBER(struct request, member)
#define IN_QUEUE(member)   .home = FIELD_HOME_QUEUE, MEMBER(struct queue_attrs, member)
#define IN_SOURCE(member)  .home = FIELD_HOME_SOURCE, MEMBER(struct request_source, member)

const struct field_info FIELDS[FIELD_COUNT] = {
    // Whose job it is, and its times.
    [FIELD_ID] = {
        "id", .example = "big", .home = FIELD_HOME_JOB, .kind = FIELD_KIND_TEXT,
        .flags = FIELD_IS_MAPPABLE | FIELD_IS_ANY_WORD},
    [FIELD_USER] = {
        "user", .example = "vision", .home = FIELD_HOME_JOB, .kind = FIELD_KIND_TEXT,
        .flags = FIELD_IS_MAPPABLE | FIELD_IS_ANY_WORD},
    [FIELD_SUBMIT] = {
        "submit", .example = "1h", .home = FIELD_HOME_JOB, .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_MAPPABLE | FIELD_MAY_BE_DATE},
    [FIELD_RUNTIME] = {
        "runtime", .example = "10m", .home = FIELD_HOME_JOB, .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_LIMIT] = {
        "limit", .example = "4h", .home = FIELD_HOME_JOB, .quantity = QUANTITY_DURATION,
        .positive = true, .keywords = LIMIT_WORDS, .flags = FIELD_IS_MAPPABLE},
    [FIELD_CANCEL] = {
        "cancel", .example = "2h", .home = FIELD_HOME_JOB, .quantity = QUANTITY_DURATION,
        .keywords = NONE_IS_NEVER, .flags = FIELD_MAY_BE_DATE},

    // What a trace recorded of it.
    [FIELD_RECORDED_WAIT] = {
        "recorded_wait", .example = "10m", .home = FIELD_HOME_JOB, .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_ALREADY_RUNNING] = {
        "already_running", .example = "true", .home = FIELD_HOME_JOB, .quantity = QUANTITY_COUNT,
        .keywords = TRUE_OR_FALSE, .flags = FIELD_NEEDS_EXT},
    [FIELD_RECORDED_NODES] = {
        "recorded_nodes", .example = "gpu[01-04]", .home = FIELD_HOME_NONE,
        .kind = FIELD_KIND_TEXT},
    [FIELD_RECORDED_GPU_MODEL] = {
        "recorded_gpu_model", .example = "v100", .home = FIELD_HOME_NONE, .kind = FIELD_KIND_TEXT,
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_RECORDED_SPEED] = {
        "recorded_speed", .example = "0.5", IN_SOURCE(recorded_speed), .quantity = QUANTITY_FACTOR,
        .positive = true},

    // How it stood in a snapshot of a queue.
    [FIELD_PRIOR_WAIT] = {
        "prior_wait", .example = "3h", IN_SOURCE(prior_wait), .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_NOT_SENT},
    [FIELD_PRIOR_AGE] = {
        "prior_age", .example = "2h", IN_SOURCE(prior_age), .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_NOT_SENT},
    [FIELD_PRIOR_RUNTIME] = {
        "prior_runtime", .example = "1h", IN_SOURCE(prior_runtime), .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_NOT_SENT},
    [FIELD_RUNNING_ON] = {
        "running_on", .example = "gpu[01-04]", IN_SOURCE(running_on), .flags = FIELD_IS_NOT_SENT},
    [FIELD_RECORDED_REASON] = {
        "recorded_reason", .example = "JobHeldAdmin", IN_SOURCE(recorded_reason),
        .flags = FIELD_IS_NOT_SENT},
    [FIELD_RECORDED_PRIORITY] = {
        "recorded_priority", .example = "12000", IN_SOURCE(recorded_priority),
        .quantity = QUANTITY_COUNT, .is_signed = true, .flags = FIELD_IS_NOT_SENT},

    // Its size.
    [FIELD_TASKS] = {
        "tasks", .example = "1", IN_REQUEST(tasks), .quantity = QUANTITY_COUNT, .positive = true,
        .flags = FIELD_IS_SIZE | FIELD_IS_MAPPABLE},
    [FIELD_CPUS] = {
        "cpus", .example = "4", IN_REQUEST(cpus), .quantity = QUANTITY_AMOUNT,
        .flags = FIELD_IS_SIZE | FIELD_IS_MAPPABLE | FIELD_SHOWS_ZERO},
    [FIELD_MEMORY] = {
        "memory", .example = "16GiB", IN_REQUEST(memory), .quantity = QUANTITY_MEMORY,
        .flags = FIELD_IS_SIZE | FIELD_IS_MAPPABLE | FIELD_SHOWS_ZERO},
    [FIELD_GPUS] = {
        "gpus", .example = "1", IN_REQUEST(gpus), .quantity = QUANTITY_GPUS,
        .flags = FIELD_IS_SIZE | FIELD_IS_MAPPABLE | FIELD_SHOWS_ZERO},
    [FIELD_NODES] = {
        "nodes", .example = "2", IN_REQUEST(nodes), .quantity = QUANTITY_COUNT, .positive = true,
        .keywords = ANY_IS_ZERO, .flags = FIELD_IS_SIZE | FIELD_IS_MAPPABLE},
    [FIELD_MAX_PER_NODE] = {
        "max_per_node", .example = "8", IN_REQUEST(max_per_node), .quantity = QUANTITY_COUNT,
        .positive = true, .keywords = ANY_IS_ZERO, .flags = FIELD_IS_SIZE},
    [FIELD_RESOURCES] = {
        "resources", .example = "{licence: 1}", IN_REQUEST(resources),
        .flags = FIELD_IS_IN_BUNDLES},

    // How it uses a GPU.
    [FIELD_GPU_BUSY] = {
        "gpu_busy", .example = "0.4", IN_REQUEST(gpu_busy), .quantity = QUANTITY_FRACTION,
        .flags = FIELD_SHOWS_ZERO | FIELD_IS_NOT_SENT},
    [FIELD_GPU_MEMORY] = {
        "gpu_memory", .example = "20GiB", IN_REQUEST(gpu_memory), .quantity = QUANTITY_MEMORY},
    [FIELD_SPEED] = {
        "speed", .example = "{h100: 2.5, l40s: 0.8}", IN_SOURCE(speeds)},
    [FIELD_SHARDS] = {
        "shards", .example = "2", IN_SOURCE(shards), .quantity = QUANTITY_COUNT,
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_IN_BUNDLES | FIELD_IS_STORED_IF_APPLIED},
    [FIELD_MPS] = {
        "mps", .example = "50", IN_SOURCE(mps), .quantity = QUANTITY_COUNT,
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_IN_BUNDLES | FIELD_IS_STORED_IF_APPLIED},

    // Where it may run.
    [FIELD_GPU_MODEL] = {
        "gpu_model", .example = "a100|h100", IN_REQUEST(gpu_model),
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_MAPPABLE},
    [FIELD_LABELS] = {
        "labels", .example = "{zone: east}", IN_REQUEST(labels)},
    [FIELD_PARTITION] = {
        "partition", .example = "gpu", IN_SOURCE(partition_name),
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_MAPPABLE | FIELD_IS_STORED_IF_APPLIED},
    [FIELD_CONSTRAINT] = {
        "constraint", .example = "ib&(a100|h100)", IN_SOURCE(constraint),
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_STORED_IF_APPLIED},

    // How the queue treats it.
    [FIELD_PRIORITY] = {
        "priority", .example = "5", IN_QUEUE(priority), .quantity = QUANTITY_COUNT,
        .is_signed = true, .flags = FIELD_IS_MAPPABLE},
    [FIELD_THROTTLE] = {
        "throttle", .example = "trials%4", IN_QUEUE(names[QUEUE_NAME_THROTTLE])},
    [FIELD_CHECKPOINT] = {
        "checkpoint", .example = "{every: 30m, cost: 1m}", IN_QUEUE(checkpoint.every),
        .quantity = QUANTITY_DURATION, .positive = true, .keywords = NONE_IS_ZERO,
        .flags = FIELD_IS_NOT_SENT},
    [FIELD_CHECKPOINT_COST] = {
        "checkpoint_cost", .example = "1m", IN_QUEUE(checkpoint.cost),
        .quantity = QUANTITY_DURATION,
        .flags = FIELD_ONLY_QUALIFIES | FIELD_SHOWS_ZERO | FIELD_IS_NOT_SENT},
    [FIELD_REQUEUE] = {
        "requeue", .example = "false", IN_SOURCE(requeue), .quantity = QUANTITY_COUNT,
        .keywords = CHOICES, .flags = FIELD_IS_MAPPABLE | FIELD_IS_STORED_IF_APPLIED},

    // What it is charged to, and what the site sets aside for it.
    [FIELD_ACCOUNT] = {
        "account", .example = "vision", IN_QUEUE(names[QUEUE_NAME_ACCOUNT]),
        .flags = FIELD_IS_MAPPABLE | FIELD_IS_ANY_WORD},
    [FIELD_QOS] = {
        "qos", .example = "high", IN_QUEUE(names[QUEUE_NAME_QOS]), .flags = FIELD_IS_MAPPABLE},
    [FIELD_RESERVATION] = {
        "reservation", .example = "course", IN_QUEUE(names[QUEUE_NAME_RESERVATION]),
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_LICENCES] = {
        "licences", .example = "{matlab: 1}", IN_QUEUE(licences), .flags = FIELD_IS_MAPPABLE},

    // What holds it back, and how it ends.
    [FIELD_AFTER] = {
        "after", .example = "afterok:prepare", IN_SOURCE(after),
        .flags = FIELD_IS_MAPPABLE | FIELD_IS_STORED_IF_APPLIED | FIELD_IS_NOT_SENT},
    [FIELD_NAME] = {
        "name", .example = "train", IN_SOURCE(job_name),
        .flags = FIELD_IS_MAPPABLE | FIELD_IS_ANY_WORD | FIELD_IS_STORED_IF_APPLIED |
                 FIELD_IS_NOT_SENT},
    [FIELD_HOLD] = {
        "hold", .example = "true", IN_SOURCE(is_held), .quantity = QUANTITY_COUNT,
        .keywords = TRUE_OR_FALSE, .flags = FIELD_IS_MAPPABLE},
    [FIELD_BEGIN_AFTER] = {
        "begin_after", .example = "2h", IN_SOURCE(begin_after), .quantity = QUANTITY_DURATION,
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_FAILS] = {
        "fails", .example = "true", IN_SOURCE(fails), .quantity = QUANTITY_COUNT,
        .keywords = TRUE_OR_FALSE, .flags = FIELD_IS_MAPPABLE | FIELD_IS_NOT_SENT},

    // How it lies on the network.
    [FIELD_SWITCHES] = {
        "switches", .example = "1", IN_SOURCE(switches), .quantity = QUANTITY_COUNT,
        .positive = true, .keywords = ANY_IS_ZERO, .flags = FIELD_IS_MAPPABLE},
    [FIELD_SWITCH_WAIT] = {
        "switch_wait", .example = "1h", IN_QUEUE(switch_wait), .quantity = QUANTITY_DURATION,
        .positive = true, .keywords = NONE_IS_NEVER, .flags = FIELD_IS_MAPPABLE},
    [FIELD_ACROSS_RACKS] = {
        "across_racks", .example = "1.3", IN_SOURCE(across_racks), .quantity = QUANTITY_FACTOR,
        .positive = true, .flags = FIELD_IS_MAPPABLE},

    // What Kubernetes knows of it.
    [FIELD_TOLERATIONS] = {
        "tolerations", .example = "team=red:NoSchedule", IN_SOURCE(tolerations),
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_AFFINITY] = {
        "affinity", .example = "zone=a | !spot", IN_SOURCE(affinity),
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_PREFERRED_AFFINITY] = {
        "preferred_affinity", .example = "80: zone=a | 20: !spot", IN_SOURCE(preferred_affinity),
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_PRIORITY_CLASS] = {
        "priority_class", .example = "system-node-critical", IN_SOURCE(priority_class),
        .flags = FIELD_IS_MAPPABLE},
    [FIELD_PREEMPTS] = {
        "preempts", .example = "false", IN_SOURCE(preempts), .quantity = QUANTITY_COUNT,
        .keywords = CHOICES, .flags = FIELD_IS_MAPPABLE},
    [FIELD_PEERS] = {
        "peers", .example = "train%4", IN_SOURCE(peers), .flags = FIELD_IS_NOT_SENT},
    [FIELD_POD] = {
        "pod", .example = "{bare: true, cpu_limit: 4}", IN_SOURCE(pod)},

    // Slurm's and Ray's own ways to ask.
    [FIELD_SBATCH] = {
        "sbatch", .example = "--nodes=2 --gres=gpu:8", IN_SOURCE(sbatch),
        .flags = FIELD_IS_STORED_IF_APPLIED},
    [FIELD_BUNDLES] = {
        "bundles", .example = "[{CPU: 1, GPU: 0.5}, {CPU: 1}]", IN_SOURCE(bundles),
        .flags = FIELD_IS_IN_SBATCH | FIELD_IS_STORED_IF_APPLIED},
    [FIELD_STRATEGY] = {
        "strategy", .example = "PACK", IN_SOURCE(strategy),
        .flags = FIELD_ONLY_QUALIFIES | FIELD_IS_STORED_IF_APPLIED},
};

// clang-format on

#define ALL_FIELDS (~(field_set)0 >> (8 * sizeof(field_set) - FIELD_COUNT))

struct value_type field_type(enum field field)
{
    const struct field_info *info = &FIELDS[field];
    return (struct value_type){
        .name = info->name,
        .example = info->example,
        .quantity = info->quantity,
        .positive = info->positive,
        .is_text = info->kind == FIELD_KIND_TEXT,
        .is_signed = info->is_signed,
        .keywords = info->keywords,
    };
}

_Static_assert(sizeof(int64_t) == sizeof(union value) && sizeof(char *) == sizeof(union value),
               "a field's member is copied as a whole value");

void field_store(enum field field, void *home, union value value)
{
    memcpy((char *)home + FIELDS[field].offset, &value, sizeof value);
}

union value field_load(enum field field, const void *home)
{
    union value value;
    memcpy(&value, (const char *)home + FIELDS[field].offset, sizeof value);
    return value;
}

field_set field_set_with_flags(field_set set, unsigned flags)
{
    field_set found = 0;
    for (field_set rest = set; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        if (FIELDS[field].flags & flags)
            found |= field_bit(field);
    }
    return found;
}

field_set fields_with_home(enum field_home home)
{
    field_set found = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (FIELDS[field].home == home)
            found |= field_bit(field);
    return found;
}

bool fields_need_ext(field_set set)
{
    for (field_set rest = set; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        if (field_has_flag(field, FIELD_NEEDS_EXT))
            return true;

        enum field_home home = FIELDS[field].home;
        bool comes_with_ext = home == FIELD_HOME_QUEUE || home == FIELD_HOME_SOURCE;
        if (comes_with_ext && !field_has_flag(field, FIELD_ONLY_QUALIFIES))
            return true;
    }
    return false;
}

field_set fields_replaced_by(field_set given)
{
    field_set replaced = 0;
    if (field_set_has(given, FIELD_SBATCH))
        replaced |= field_set_with_flags(ALL_FIELDS, FIELD_IS_SIZE | FIELD_IS_IN_SBATCH);
    if (field_set_has(given, FIELD_BUNDLES))
        replaced |= field_set_with_flags(ALL_FIELDS, FIELD_IS_SIZE | FIELD_IS_IN_BUNDLES);
    return replaced;
}

// Fails if `field` is given together with one that it stands in place of.
static bool check_replacement(field_set given, enum field field, struct origin origin,
                              struct error *error)
{
    field_set repeated = given & fields_replaced_by(given & field_bit(field));
    if (repeated)
        return fail_at(error, origin, "`%s` stands in place of `%s`; remove one",
                       FIELDS[field].name, FIELDS[field_set_first(repeated)].name);
    return true;
}

bool fields_agree(field_set given, struct origin origin, struct error *error)
{
    if (!check_replacement(given, FIELD_SBATCH, origin, error))
        return false;
    return check_replacement(given, FIELD_BUNDLES, origin, error);
}
