// Every number that a summary can have. docs/reference/output.md defines them.
//
// To add a figure, write it into the summary and add a row here. A row is a plain, non-negative
// number unless it says otherwise. The first row that matches a name counts.
#include "base/metrics/figure_table.h"

const struct placeholder PLACEHOLDERS[] = {
    {"<stat>", .choices = {{"mean", .words = "mean"},
                           {"p50", .words = "median"},
                           {"p95", .words = "95th-percentile"},
                           {"p99", .words = "99th-percentile"},
                           {"max", .words = "longest"}}},
    {"<resource>",
     .choices = {{"cpu", .words = "CPU"}, {"memory", .words = "memory"}, {"gpu", .words = "GPU"}}},
    {"<call>", .choices = {{.text = "submit"},
                           {.text = "status"},
                           {.text = "list"},
                           {.text = "stop"},
                           {.text = "logs"}}},

    {"<stage>", .choices = {{"accepted", .words = "the API server"},
                            {"blocked", .words = "a quota or an admission"},
                            {"pod_created", .words = "its pods to be created"},
                            {"bound", .words = "the scheduler"},
                            {"unschedulable", .words = "a node that fits"},
                            {"running", .words = "its pods to start"},
                            {"complete", .words = "its completion"}}},

    // These stand for any text.
    {.name = "<stream>"},
    {.name = "<user>"},
    {.name = "<size>"},
    {.name = "<pool>"},
    {.name = "<cause>"},
    {.name = "<name>"},

    // These are the places in a summary where the same kind of object occurs.
    {"<jobs>", .choices = {{"gpu_jobs", .words = "GPU jobs"}, {"cpu_jobs", .words = "CPU jobs"}}},
    {"<job>", .choices = {{.text = "outline"}, {.text = "blocker_jobs[]"}}},
    {"<request>", .choices = {{.text = "request"},
                              {.text = "outline.request"},
                              {.text = "blocker_jobs[].request"}}},
    {"<verdict>", .choices = {{.text = "goals[]"},
                              {.text = "results[].goals[]"},
                              {.text = "growth[].goals[]"},
                              {.text = "answer.goals[]"},
                              {.text = "answer.fresh_goals[]"}}},
    {"<entry>", .choices = {{.text = "figures[].values[]"}, {.text = "regressions[]"}}},
    {"<setting>", .choices = {{.text = "set"},
                              {.text = "versus.set"},
                              {.text = "best"},
                              {.text = "candidates[]"},
                              {.text = "answer.unconfirmed"},
                              {.text = "answer.larger_that_fail[]"},
                              {.text = "changes[].set"}}},
};

const size_t PLACEHOLDER_COUNT = LENGTH(PLACEHOLDERS);
_Static_assert(LENGTH(PLACEHOLDERS) <= MAX_PLACEHOLDERS, "raise MAX_PLACEHOLDERS");

// The rows of the delays that every group of jobs has.
#define DELAY_OF(place, whom, is_short, delay, delay_unit, words)                                  \
    {                                                                                              \
        place "." delay ".<stat>", .unit = (delay_unit), .label = "<stat> " words " of " whom,     \
                                   .has_short_title = (is_short)                                   \
    }
#define DELAYS_OF(place, whom, is_short)                                                           \
    DELAY_OF(place, whom, is_short, "wait", FIGURE_SECONDS, "wait"),                               \
        DELAY_OF(place, whom, is_short, "turnaround", FIGURE_SECONDS, "turnaround"),               \
        DELAY_OF(place, whom, is_short, "bounded_slowdown", FIGURE_NUMBER, "slowdown")

// The rows that a replay adds to the recorded waits of a group of jobs.
#define AGREEMENT_OF(place, whom)                                                                  \
    DELAY_OF(place, whom, false, "replayed_wait", FIGURE_SECONDS, "replayed wait"),                \
    {                                                                                              \
        place ".fit_share", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,                     \
                            .label = "share of the recorded wait of " whom " with room"            \
    }

// The rows of the nodes of one pool, or of all that scale.
#define NODE_FIGURE(place, name, words, ...)                                                       \
    {                                                                                              \
        place "." name, .label = words, .has_short_title = true, __VA_ARGS__                       \
    }
#define NODES_OF(place, whom)                                                                      \
    NODE_FIGURE(place, "nearly_empty.node_hours", "number of nearly empty node-hours in " whom),   \
        NODE_FIGURE(place, "nearly_empty.cost", "cost of nearly empty nodes in " whom),            \
        NODE_FIGURE(place, "cost", "cost of " whom),                                               \
        NODE_FIGURE(place, "node_hours", "number of node-hours of " whom),                         \
        NODE_FIGURE(place, "mean_nodes", "mean number of nodes in " whom),                         \
        NODE_FIGURE(place, "peak_nodes", "peak number of nodes in " whom),                         \
        NODE_FIGURE(place, "launches", "number of nodes launched in " whom),                       \
        NODE_FIGURE(place, "min_nodes", "fewest nodes allowed in " whom),                          \
        NODE_FIGURE(place, "max_nodes", "most nodes allowed in " whom),                            \
        NODE_FIGURE(place, "at_max", "share of the time at the max of " whom,                      \
                    .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE),                            \
        NODE_FIGURE(place, "spot_losses", "number of spot nodes lost in " whom),                   \
        NODE_FIGURE(place, "paid_hours.booting", "number of booting node-hours in " whom),         \
        NODE_FIGURE(place, "paid_hours.busy", "number of busy node-hours in " whom),               \
        NODE_FIGURE(place, "paid_hours.idle", "number of idle node-hours in " whom),               \
        NODE_FIGURE(place, "idle_cost", "cost of idle nodes in " whom)

const struct figure FIGURE_TABLE[] = {
    // How every summary starts.
    {"format", .label = "version of the summary's layout"},
    {"seed", .label = "seed"},
    {"replications", .label = "number of replications"},
    {"warmup", .unit = FIGURE_SECONDS, .label = "warm-up"},
    {"until", .unit = FIGURE_SECONDS, .label = "time at which the clock stops"},

    // The cluster, and the load on it.
    {"cluster.nodes", .label = "number of nodes"},
    {"cluster.min_nodes", .label = "fewest nodes of a cluster that scales"},
    {"cluster.max_nodes", .label = "most nodes at once of a cluster that scales"},
    {"cluster.cpus", .label = "number of CPUs"},
    {"cluster.memory_mib", .label = "memory in MiB"},
    {"cluster.gpus", .label = "number of GPUs"},
    {"cluster.bookable_gpus", .label = "number of GPUs that can be booked"},
    {"cluster.devices", .label = "number of GPUs or GPU slices"},
    {"cluster.price_per_hour", .label = "price per hour"},
    {"offered_load.<resource>", .unit = FIGURE_RATIO, .label = "offered <resource> load"},
    {"offered_load_at_max.<resource>", .unit = FIGURE_RATIO,
     .label = "offered <resource> load with the cluster at its largest"},
    {"arrival_period", .unit = FIGURE_SECONDS, .label = "time over which jobs arrive"},
    {"overloaded", .label = "rate of overloaded runs"},
    {"period.length", .unit = FIGURE_SECONDS, .label = "length of the period"},
    {"period.already_running", .label = "number of jobs that ran as the period began"},

    // A simulated run. A stress test counts its jobs under the same names.
    {"jobs.submitted", .label = "number of submitted jobs"},
    {"jobs.completed", .label = "number of completed jobs"},
    {"jobs.timeout", .label = "number of timed-out jobs"},
    {"jobs.failed", .label = "number of failed jobs"},
    {"jobs.cancelled", .label = "number of cancelled jobs"},
    {"jobs.rejected", .label = "number of rejected jobs"},
    {"jobs.pending", .label = "number of jobs left waiting"},
    {"jobs.running", .label = "number of jobs left running"},
    {"jobs.stranded", .label = "number of jobs that would wait for ever"},
    {"makespan", .unit = FIGURE_SECONDS, .label = "time to finish"},
    {"completion.mean_delay", .unit = FIGURE_SECONDS, .label = "mean delay in recording an end"},
    {"completion.max_delay", .unit = FIGURE_SECONDS, .label = "longest delay in recording an end"},
    {"completion.last", .unit = FIGURE_SECONDS, .label = "time at which the last end is recorded"},
    {"utilization.<resource>", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "<resource> use"},
    {"measured_time", .unit = FIGURE_SECONDS, .label = "time that use and cost cover"},
    {"cost", .label = "cost"},
    {"cost_per_hour", .label = "mean cost of an hour"},
    {"gpu_hours.capacity", .label = "number of GPU-hours available"},
    {"gpu_hours.allocated", .label = "number of GPU-hours allocated"},
    {"gpu_hours.booked", .label = "number of GPU-hours booked"},
    {"gpu_hours.busy", .label = "number of busy GPU-hours"},
    {"gpu_hours.lost", .label = "number of GPU-hours lost"},
    {"gpu_hours.checkpoints", .label = "number of GPU-hours in checkpoints"},
    {"gpu_hours.wasted", .label = "number of GPU-hours wasted"},
    {"gpu_hours.down", .label = "number of GPU-hours on failed nodes"},
    {"interruptions.evictions", .label = "number of evictions"},
    {"interruptions.cancelled", .label = "number of evictions that cancelled their job"},
    {"interruptions.by_nodes", .label = "number of attempts ended by a failed node"},
    {"interruptions.nodes_down", .label = "number of node failures"},
    {"sharing.wait_saved", .unit = FIGURE_SECONDS, .range = FIGURE_SIGNED,
     .label = "mean wait saved", .has_short_title = true},
    {"sharing.run_time_added", .unit = FIGURE_SECONDS, .range = FIGURE_SIGNED,
     .label = "mean run time added", .has_short_title = true},
    {"sharing.net_saved", .unit = FIGURE_SECONDS, .range = FIGURE_SIGNED,
     .label = "mean time saved in all", .has_short_title = true},
    {"sharing.slowed", .label = "number of slowed jobs", .has_short_title = true},
    {"sharing.cut_short", .label = "number of jobs that sharing cuts short",
     .has_short_title = true},
    {"racks.spanning_jobs", .label = "number of jobs that span racks"},
    {"racks.run_time_added", .unit = FIGURE_SECONDS,
     .label = "mean run time added to a job that spans racks"},
    {"racks.gpu_hours_added", .label = "number of GPU-hours added by spanning racks"},
    {"lost_work.rejected", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of work rejected"},
    {"lost_work.failed", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of work that fails"},
    {"lost_work.slowed", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of work slowed into its limit"},
    {"lost_work.total", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of work lost"},
    {"lost_work.foreseen", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of work yet to be lost when the clock stops"},
    {"audit.faults", .label = "number of faults that the audit found"},
    {"audit.unjudged_instants",
     .label = "number of instants at which the audit could not tell whose turn it was"},

    // Each pool of a run.
    {"pools.<pool>.utilization.<resource>", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "<resource> use of pool <pool>", .has_short_title = true},
    {"pools.<pool>.gpu_hours.capacity", .label = "number of GPU-hours available in pool <pool>",
     .has_short_title = true},
    {"pools.<pool>.gpu_hours.allocated", .label = "number of GPU-hours allocated in pool <pool>",
     .has_short_title = true},
    NODES_OF("pools.<pool>", "pool <pool>"),
    {"pools.<pool>.wait_caused", .unit = FIGURE_SECONDS,
     .label = "mean wait for room in pool <pool>", .has_short_title = true},

    // The pools that scale, together.
    NODES_OF("scaling", "the pools that scale"),
    {"scaling.nearly_empty.jobs[].node_hours",
     .label = "number of nearly empty node-hours that the job kept alive"},
    {"scaling.nearly_empty.jobs[].cost", .label = "cost of the nodes that the job kept alive"},

    // The delays of a run: of all jobs, and of each group of jobs.
    {"wait.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> wait"},
    {"eligible_wait.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> wait once eligible"},
    {"turnaround.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> turnaround"},
    {"bounded_slowdown.<stat>", .label = "<stat> slowdown"},
    {"gpu_jobs.jobs", .label = "number of GPU jobs"},
    DELAYS_OF("gpu_jobs", "GPU jobs", false),
    {"cpu_jobs.jobs", .label = "number of CPU jobs"},
    DELAYS_OF("cpu_jobs", "CPU jobs", false),
    {"gpu_models.<name>.jobs", .label = "number of jobs for <name> GPUs", .has_short_title = true},
    DELAYS_OF("gpu_models.<name>", "jobs for <name> GPUs", true),
    {"partitions.<name>.jobs", .label = "number of jobs of partition <name>",
     .has_short_title = true},
    DELAYS_OF("partitions.<name>", "partition <name>", true),
    {"accounts.<name>.jobs", .label = "number of jobs of account <name>", .has_short_title = true},
    DELAYS_OF("accounts.<name>", "account <name>", true),
    {"streams.<stream>.jobs", .label = "number of jobs of <stream>", .has_short_title = true},
    DELAYS_OF("streams.<stream>", "<stream>", true),
    {"users.<user>.jobs", .label = "number of jobs of <user>", .has_short_title = true},
    DELAYS_OF("users.<user>", "<user>", true),
    {"users.<user>.gpu_hours", .label = "number of GPU-hours of <user>", .has_short_title = true},
    {"users.<user>.share", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of all use that goes to <user>", .has_short_title = true},
    {"sizes.none.jobs", .label = "number of jobs of size 0"},
    DELAYS_OF("sizes.none", "jobs of size 0", false),
    {"sizes.fraction.jobs", .label = "number of jobs of size under 1"},
    DELAYS_OF("sizes.fraction", "jobs of size under 1", false),
    {"sizes.<size>.jobs", .label = "number of jobs of size <size>"},
    DELAYS_OF("sizes.<size>", "jobs of size <size>", false),
    {"recorded.jobs", .label = "number of jobs with a recorded wait"},
    {"recorded.wait.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> recorded wait"},
    {"recorded.simulated_wait.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> simulated wait of the jobs with a recorded wait"},

    // How well a replay of the site as it is agrees with the recorded waits.
    AGREEMENT_OF("recorded", "all jobs"),
    {"recorded.<jobs>.jobs", .label = "number of <jobs> with a recorded wait"},
    {"recorded.<jobs>.wait.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> recorded wait of <jobs>"},
    AGREEMENT_OF("recorded.<jobs>", "<jobs>"),
    {"recorded.partitions.<name>.jobs",
     .label = "number of jobs of partition <name> with a recorded wait"},
    {"recorded.partitions.<name>.wait.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> recorded wait of partition <name>"},
    AGREEMENT_OF("recorded.partitions.<name>", "partition <name>"),
    {"recorded.rejected_in_replay", .label = "number of the site's jobs that the replay rejects"},
    {"recorded.site.jobs", .label = "number of replayed jobs with a recorded wait"},
    {"recorded.site.wait.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> recorded wait of the replayed jobs"},
    {"recorded.step", .unit = FIGURE_SECONDS, .label = "length of a step of the recorded waits"},
    {"recorded.steps[].from", .unit = FIGURE_SECONDS, .label = "start of the step"},
    {"recorded.steps[].jobs", .label = "number of jobs of the step"},
    {"recorded.steps[].wait", .unit = FIGURE_SECONDS, .label = "mean recorded wait"},
    {"recorded.steps[].replayed_wait", .unit = FIGURE_SECONDS, .label = "mean replayed wait"},

    // `show`.
    {"workload.jobs", .label = "number of jobs"},
    {"workload.skipped", .label = "number of skipped rows"},
    {"workload.never_fitting", .label = "number of jobs that can never run"},
    {"workload.cpu_seconds", .label = "number of CPU-seconds of work"},
    {"workload.gpu_seconds", .label = "number of GPU-seconds of work"},
    {"streams.<stream>.first_submit", .unit = FIGURE_SECONDS,
     .label = "time of the first submit of <stream>"},
    {"streams.<stream>.last_submit", .unit = FIGURE_SECONDS,
     .label = "time of the last submit of <stream>"},
    {"streams.<stream>.mean_runtime", .unit = FIGURE_SECONDS, .label = "mean run time of <stream>"},
    {"streams.<stream>.cpu_seconds", .label = "number of CPU-seconds of <stream>"},
    {"streams.<stream>.gpu_seconds", .label = "number of GPU-seconds of <stream>"},
    {"pools[].nodes", .label = "number of nodes in the pool"},
    {"pools[].cpus", .label = "number of CPUs on each node"},
    {"pools[].threads", .label = "number of threads on each core"},
    {"pools[].memory_mib", .label = "least memory of a node in MiB"},
    {"pools[].most_memory_mib", .label = "most memory of a node in MiB"},
    {"pools[].gpus", .label = "number of GPUs on each node"},
    {"pools[].devices", .label = "number of GPUs or GPU slices on each node"},
    {"pools[].oversubscribe", .label = "number of times that a GPU can be booked"},
    {"pools[].price_per_hour", .label = "price of a node per hour"},
    {"pools[].devices_by_type.<name>", .label = "number of <name> devices on each node"},
    {"pools[].nodes_by_partition.<name>", .label = "number of nodes in partition <name>"},
    {"pools[].nodes_by_feature.<name>", .label = "number of nodes with the feature <name>"},
    {"pools[].nodes_by_resource.<name>", .label = "number of nodes with the resource <name>"},

    // `pack`.
    {"offered", .unit = FIGURE_RATIO, .label = "share of the GPUs that was asked for"},
    {"allocated", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of the GPUs allocated"},
    {"fragmented", .unit = FIGURE_RATIO, .range = FIGURE_ZERO_TO_ONE,
     .label = "share of the GPUs lost to fragmentation"},
    {"jobs.offered", .label = "number of offered jobs"},
    {"jobs.placed", .label = "number of placed jobs"},
    {"jobs.never_fitting", .label = "number of jobs that can never fit"},
    {"jobs.kept_out.<cause>", .label = "number of jobs that had room, but met a <cause>"},

    // `explain` for a cluster.
    {"gpu_hours.idle.<cause>", .label = "number of GPU-hours idle for the cause <cause>"},
    {"shortages.<pool>.devices.<name>.gpu_hours",
     .label = "number of GPU-hours waited for <name> devices in pool <pool>"},
    {"shortages.<pool>.partitions.<name>.gpu_hours",
     .label = "number of GPU-hours waited for partition <name> in pool <pool>"},
    {"shortages.<pool>.gpu_hours", .label = "number of GPU-hours waited for pool <pool>"},

    // `explain --job`.
    {"wait", .unit = FIGURE_SECONDS, .label = "job's first wait"},
    {"later_waits", .unit = FIGURE_SECONDS, .label = "job's wait after interruptions"},
    {"interruptions", .label = "number of times that the job was interrupted"},
    {"causes.<cause>", .unit = FIGURE_SECONDS, .label = "wait for the cause <cause>"},
    {"examples.<cause>.time", .unit = FIGURE_SECONDS, .label = "time of the example of <cause>"},
    {"examples.<cause>.needed", .label = "number of GPUs or CPUs that the job needed"},
    {"examples.<cause>.free", .label = "number of GPUs or CPUs that were free"},
    {"examples.<cause>.most_on_a_node", .label = "most GPUs or CPUs free on one node"},
    {"examples.<cause>.cpus", .label = "most CPUs free beside the job's GPUs"},
    {"examples.<cause>.memory_mib", .label = "most memory free beside the job's GPUs in MiB"},
    {"examples.<cause>.slots", .label = "number of the job's tasks that fitted"},
    {"changes[].wait", .unit = FIGURE_SECONDS, .label = "wait with a changed request"},
    {"<job>.unit.count", .label = "number of the job's tasks, nodes or bundles"},
    {"<job>.submit", .unit = FIGURE_SECONDS, .label = "time of the job's submit"},
    {"<job>.start", .unit = FIGURE_SECONDS, .label = "time of the job's first start"},
    {"<job>.end", .unit = FIGURE_SECONDS, .label = "time of the job's end"},

    // `explain --request`, and the request of a job.
    {"copies", .label = "number of copies that fit"},
    {"left.cpus", .label = "number of CPUs left over"},
    {"left.memory_mib", .label = "memory left over in MiB"},
    {"left.gpus", .label = "number of GPUs left over"},
    {"<request>.tasks", .label = "number of tasks"},
    {"<request>.nodes", .label = "number of nodes asked for"},
    {"<request>.max_per_node", .label = "most tasks on one node"},
    {"<request>.cpus", .label = "number of CPUs of each task"},
    {"<request>.memory_mib", .label = "memory of each task in MiB"},
    {"<request>.gpus", .label = "number of GPUs of each task"},
    {"<request>.gpu_memory_mib", .label = "memory on each GPU in MiB"},
    {"<request>.resources.<name>", .label = "amount of <name> of each task"},

    // The verdict on a goal. Its bound and its value are in the unit of the goal's own figure.
    {"<verdict>.bound", .range = FIGURE_SIGNED, .label = "bound of the goal"},
    {"<verdict>.value", .range = FIGURE_SIGNED, .label = "value that the goal is judged on"},
    {"<verdict>.margin", .unit = FIGURE_RATIO, .range = FIGURE_SIGNED,
     .label = "margin of the goal"},
    {"<verdict>.replications_met", .label = "number of replications that meet the goal"},

    // `sweep` and `plan`. A difference is in the unit of the figure that it is of.
    {"shard.index", .label = "number of the shard"},
    {"shard.count", .label = "number of shards"},
    {"versus.differences.<name>.mean", .range = FIGURE_SIGNED, .label = "mean change in <name>"},
    {"answer.price_per_hour", .label = "price per hour of the answer"},
    {"answer.gpus", .label = "number of GPUs in the answer"},
    {"answer.cost", .label = "cost of the answer"},
    {"answer.cost_per_year", .label = "yearly cost of the answer"},
    {"answer.growth", .unit = FIGURE_RATIO, .label = "room for the workload to grow"},
    {"answer.grown.cost_per_year", .label = "yearly cost when the room to grow is used"},
    {"answer.least_cost.tolerance", .unit = FIGURE_RATIO,
     .label = "extra cost that counts as near"},
    {"answer.ownership.<name>.nodes", .label = "number of owned nodes"},
    {"answer.ownership.<name>.cost_per_year", .label = "yearly cost"},
    {"answer.ownership.<name>.mean_wait", .unit = FIGURE_SECONDS, .label = "mean wait"},
    {"answer.ownership.<name>.factor", .label = "factor at which the answer changes"},
    {"answer.ownership.break_even_use", .unit = FIGURE_RATIO,
     .label = "use at which a node is worth owning"},
    {"spending.arrival_time", .unit = FIGURE_SECONDS, .label = "time in which the jobs arrive"},
    {"spending.period", .unit = FIGURE_SECONDS, .label = "time over which the rent is spread"},
    {"spending.owned.cost_per_year", .label = "yearly cost of the owned nodes"},
    {"spending.rented.cost_per_year", .label = "yearly cost of the rented nodes"},
    {"spending.pools.<pool>.price_per_hour", .label = "price per hour of pool <pool> at its min"},
    {"spending.pools.<pool>.cost", .range = FIGURE_SIGNED,
     .label = "cost of pool <pool> above its min"},
    {"spending.pools.<pool>.cost_per_year", .label = "yearly cost of pool <pool>"},
    {"growth[].cost_per_year", .label = "yearly cost"},
    {"hardware[].min", .label = "least number of nodes"},
    {"budget", .label = "budget"},
    {"cost_period", .unit = FIGURE_SECONDS, .label = "time that the options' costs cover"},
    {"growth_per_year", .unit = FIGURE_RATIO, .label = "yearly growth of the workload"},
    {"purchase", .label = "purchase price"},
    {"cost_per_year", .label = "yearly cost"},
    {"horizon", .label = "number of years over which costs are compared"},
    {"over_horizon.cost_per_year", .label = "mean yearly cost as the work grows"},
    {"lasts", .label = "number of years within the goals"},
    {"unrestricted.lasts", .label = "number of years within the goals without restrictions"},
    {"growth[].years", .label = "number of years of growth"},
    {"growth[].load", .label = "factor on the load"},
    {"growth[].overloaded", .unit = FIGURE_RATIO, .label = "share of replications overloaded"},
    {"hardware[].nodes", .label = "number of nodes"},
    {"hardware[].added", .label = "number of nodes added"},
    {"hardware[].removed", .label = "number of nodes removed"},
    {"hardware[].gpus", .label = "number of GPUs in a node"},
    {"hardware[].speed", .label = "speed"},
    {"hardware[].stream_speeds.<stream>", .label = "speed of <stream>"},
    {"hardware[].purchase_price", .label = "purchase price of a node"},
    {"hardware[].lifetime", .unit = FIGURE_SECONDS, .label = "lifetime of a node"},
    {"hardware[].price_per_hour", .label = "price per hour of a node"},
    {"versus_best.differences.<name>.mean", .range = FIGURE_SIGNED,
     .label = "mean difference from the best option in <name>"},
    {"speed_margins[].<name>.holds", .label = "factor on the speed at which the choice holds"},
    {"speed_margins[].<name>.flips", .label = "factor on the speed at which the choice flips"},
    {"<setting>.<name>", .range = FIGURE_SIGNED, .label = "value of <name>"},

    // `compare` of saved results. Values are in the unit of the figure that they are of.
    {"tolerance", .unit = FIGURE_RATIO, .label = "tolerance"},
    {"results[].seed", .label = "seed of the result"},
    {"results[].replications", .label = "number of replications of the result"},
    {"results[].started_at", .unit = FIGURE_SECONDS,
     .label = "Unix time at which the test started"},
    {"figures[].baseline", .range = FIGURE_SIGNED, .label = "value of the baseline"},
    {"regressions[].baseline", .range = FIGURE_SIGNED, .label = "value of the baseline"},
    {"<entry>.value", .range = FIGURE_SIGNED, .label = "value in the result"},
    {"<entry>.change", .unit = FIGURE_RATIO, .range = FIGURE_SIGNED,
     .label = "change from the baseline"},
    {"<entry>.noise", .label = "greatest change that chance explains"},
    {"<entry>.limit", .range = FIGURE_SIGNED, .label = "worst value that is no regression"},

    // `stress`: what it sets out to do.
    {"speed", .label = "speed of the replay"},
    {"max_jobs", .label = "most jobs that the test may send"},
    {"max_time", .unit = FIGURE_SECONDS, .label = "longest time that the test may take"},
    {"started_at", .unit = FIGURE_SECONDS, .label = "Unix time at which the test started"},
    {"plan.jobs", .label = "number of jobs to send"},
    {"plan.most_in_a_second", .label = "most submits in one second"},
    {"plan.last_submit", .unit = FIGURE_SECONDS, .label = "time of the last submit"},
    {"plan.last_end", .unit = FIGURE_SECONDS, .label = "time of the last end if no job waits"},
    {"plan.cpu_hours", .label = "number of CPU-hours to send"},
    {"plan.gpu_hours", .label = "number of GPU-hours to send"},

    // `stress`: what it measured, in the whole test or in one step of a ramp.
    {"requests.<call>.count", .label = "number of <call> calls"},
    {"requests.<call>.errors", .label = "number of failed <call> calls"},
    {"requests.<call>.timeouts", .label = "number of timed-out <call> calls"},
    {"requests.<call>.throttled", .label = "number of throttled <call> calls"},
    {"requests.<call>.bytes", .label = "number of bytes in the answers to <call> calls"},
    {"requests.<call>.latency.count", .label = "number of timed <call> calls"},
    {"requests.<call>.latency.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> <call> latency"},
    {"requests.submit.latency_from_send.count",
     .label = "number of submits timed from their sending"},
    {"requests.submit.latency_from_send.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> submit latency from sending"},
    {"time_to_running.count", .label = "number of timed starts"},
    {"time_to_running.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> time to running"},
    {"stages.<stage>.time.count", .label = "number of times that a job waited for <stage>"},
    {"stages.<stage>.time.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> wait of a job for <stage>"},
    {"stages.<stage>.last_end", .unit = FIGURE_SECONDS,
     .label = "time until which a job waited for <stage>"},
    {"jobs.blocked", .label = "number of jobs that were kept from making pods"},
    {"jobs.planned", .label = "number of planned jobs"},
    {"jobs.lost", .label = "number of jobs that vanished"},
    {"peak.in_flight", .label = "peak number of requests in flight"},
    {"peak.live", .label = "peak number of live jobs"},
    {"peak.stored", .label = "peak number of stored jobs"},
    {"duration", .unit = FIGURE_SECONDS, .label = "duration of the test"},
    {"sending_time", .unit = FIGURE_SECONDS, .label = "time spent sending"},
    {"silent_time", .unit = FIGURE_SECONDS, .label = "time since the head's last good answer"},
    {"simulated.wait.count", .label = "number of simulated waits"},
    {"simulated.wait.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> simulated wait"},
    {"simulated.failed", .label = "number of jobs that fail in the simulation"},
    {"troubles[].count", .label = "number of errors with this cause"},

    // `stress`: what went wrong with the jobs.
    {"audit.lost", .label = "number of lost jobs"},
    {"audit.duplicated", .label = "number of duplicated jobs"},
    {"audit.unacknowledged", .label = "number of unacknowledged jobs"},
    {"audit.failed", .label = "number of jobs that failed without reason"},
    {"audit.stuck", .label = "number of stuck jobs"},
    {"audit.left_behind", .label = "number of jobs left behind"},
    {"oddities.ignored_stops", .label = "number of jobs that ran on after a stop"},
    {"oddities.went_backwards", .label = "number of jobs that went back to an earlier state"},
    {"oddities.ended_early", .label = "number of jobs that were reported complete too soon"},
    {"oddities.stopped_by_others", .label = "number of jobs that somebody else stopped"},

    // `stress`: how the load generator itself did.
    {"polling.whole_lists", .label = "number of complete job lists"},
    {"polling.watched_changes", .label = "number of changes that watches reported"},
    {"polling.broken_watches", .label = "number of watches that broke"},
    {"polling.share", .unit = FIGURE_RATIO, .label = "time spent polling as a share of the test"},
    {"polling.latency.count", .label = "number of polls"},
    {"polling.latency.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> latency of a poll"},
    {"polling.error.count", .label = "number of starts found by polling"},
    {"polling.error.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> uncertainty of a start time"},
    {"generator.held_back", .label = "number of submits held back"},
    {"generator.shortages", .label = "number of calls that lacked a port or a file"},
    {"generator.stalled_calls", .label = "number of calls that a stall made late"},
    {"generator.cpu_time", .unit = FIGURE_SECONDS, .label = "CPU time of the load generator"},
    {"generator.lag.count", .label = "number of paced calls"},
    {"generator.lag.<stat>", .unit = FIGURE_SECONDS, .label = "<stat> lag of the load generator"},
    {"cleanup.pods_left", .label = "number of pods that outlasted their jobs"},
    {"cleanup.requests", .label = "number of clean-up calls"},
    {"cleanup.retries", .label = "number of repeated clean-up calls"},
    {"cleanup.stopped", .label = "number of jobs stopped in the clean-up"},
    {"cleanup.deleted", .label = "number of jobs deleted in the clean-up"},
    {"cleanup.undeleted", .label = "number of jobs that could not be deleted"},
    {"cleanup.unsure", .label = "number of jobs that may still be on the head"},
    {"cleanup.duration", .unit = FIGURE_SECONDS, .label = "duration of the clean-up"},
    {"cleanup.stop_latency.count", .label = "number of timed stops in the clean-up"},
    {"cleanup.stop_latency.<stat>", .unit = FIGURE_SECONDS,
     .label = "<stat> stop latency in the clean-up"},

    // `stress --ramp`, and each of its steps.
    {"ramp.from", .label = "first level of the ramp"},
    {"ramp.to", .label = "highest level of the ramp"},
    {"ramp.hold", .unit = FIGURE_SECONDS, .label = "time at each level"},
    {"ramp.limit", .label = "highest level that held"},
    {"ramp.recovered", .label = "number of recoveries after the ramp"},
    {"ramp.failed_at", .label = "level at which the head gave way"},
    {"level", .label = "level of the step"},
    {"reached", .label = "level that the step reached"},
    {"began", .unit = FIGURE_SECONDS, .label = "time at which the step began"},
    {"live", .label = "number of live jobs"},
    {"stored", .label = "number of stored jobs"},
    {"cleared_in", .unit = FIGURE_SECONDS, .label = "time taken to remove the step's jobs"},
    {"starts.jobs", .label = "number of jobs that the step sent"},
    {"starts.started", .label = "number of jobs that started in time"},
    {"starts.piled_up", .label = "number of jobs that piled up"},
    {"starts.grace_time", .unit = FIGURE_SECONDS, .label = "time allowed for late starts"},
};

const size_t FIGURE_COUNT = LENGTH(FIGURE_TABLE);

struct names figures_shown_for(enum study_topic topic)
{
    static const char *const OF_WAITS[] = {"wait.mean", "wait.p95"};
    static const char *const OF_SHARING[] = {"turnaround.mean", "wait.mean",
                                             "sharing.run_time_added"};
    static const char *const OF_CHECKPOINTS[] = {"gpu_hours.wasted", "gpu_hours.lost",
                                                 "gpu_hours.checkpoints"};

    if (topic == TOPIC_SHARING)
        return NAMES(OF_SHARING);
    if (topic == TOPIC_CHECKPOINTS)
        return NAMES(OF_CHECKPOINTS);
    return NAMES(OF_WAITS);
}

struct names figures_always_compared(void)
{
    // A sweep's table shows the change in the first figure of its topic, so each of those is here.
    static const char *const COMPARED[] = {"wait.mean",        "wait.p95", "turnaround.mean",
                                           "gpu_hours.wasted", "makespan", "cost"};

    return NAMES(COMPARED);
}
