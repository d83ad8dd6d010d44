#include "head/http/job_message.h"

#include "base/util/format.h"
#include "scheduler/query.h"

#define write_message(message, ...) error_write(message, false, __VA_ARGS__)

// What a job waits for, by cause. The causes that are missing here are told with numbers.
static const char *const AWAITED[SCHEDULER_CAUSES] = {
    [CAUSE_QUOTA] = "other jobs to end: they fill its owner's quota, or its throttle",
    [CAUSE_LIMIT] = "room under a limit of its account or its QOS",
    [CAUSE_LICENCE] = "licences",
    [CAUSE_RESERVATION] = "a reservation",
    [CAUSE_BOOT] = "a node to be launched and to boot",
    [CAUSE_CPU] = "CPUs: its GPUs are free, but their nodes have too few CPUs left",
    [CAUSE_MEMORY] = "memory, which the nodes with room lack",
    [CAUSE_GPU_MEMORY] = "GPU memory, which the devices with room lack",
    [CAUSE_RESOURCES] = "its custom resources, which are in use on the nodes that have room",
    [CAUSE_QUEUE] = "its turn: there is room, but the policy keeps it for a job ahead",
};

// Under Slurm's timers, even the first job may have room and still wait.
static bool has_room_for_first_job(struct scheduler *scheduler)
{
    uint32_t first = query_first(scheduler).ticket;
    return first != NO_INDEX && query_job_cause(scheduler, first) == CAUSE_QUEUE;
}

// Tells of GPUs or CPUs that are too few, or too scattered.
static void describe_shortage(struct supply supply, enum cause cause, struct error *message)
{
    const char *noun = supply.is_of_gpus ? "GPU" : "CPU";
    struct phrase needed = human_count(in_wholes(supply.needed), noun);
    struct phrase usable = human_number(in_wholes(supply.free));
    if (cause == CAUSE_FULL) {
        write_message(message,
                      "Waiting for %ss: it needs %s, and the cluster has %s free that it can use.",
                      noun, needed.text, usable.text);
        return;
    }

    write_message(message,
                  "Waiting for %ss together: it needs %s, and the cluster has %s free that it can "
                  "use, but they are scattered.",
                  noun, needed.text, usable.text);
}

static void describe_wait(const struct head *head, const struct live_job *job,
                          struct error *message)
{
    struct error obstacle;
    if (lifecycle_describe_obstacle(&head->lifecycle, &job->life, head->now, &obstacle)) {
        write_message(message, "Waiting for %s.", obstacle.text);
        return;
    }

    struct scheduler *scheduler = head->lifecycle.scheduler;
    uint32_t shape = scheduler_shape_of(scheduler, job->life.ticket);
    enum cause cause = query_job_cause(scheduler, job->life.ticket);
    if (cause == CAUSE_QUEUE && has_room_for_first_job(scheduler))
        write_message(message, "Waiting for the scheduler's next pass: there is room.");
    else if (AWAITED[cause])
        write_message(message, "Waiting for %s.", AWAITED[cause]);
    else
        describe_shortage(query_supply(scheduler, shape), cause, message);
}

static const char *describe_stop(const struct live_job *job)
{
    if (job->life.ending == ENDING_PREEMPTED)
        return "Preempted, and cancelled.";
    if (job->life.ending == ENDING_UNSATISFIABLE)
        return "Cancelled, as its dependency can never be met.";
    if (job->life.started != NEVER)
        return "Stopped while it was running.";
    if (job->life.evicted != NEVER)
        return "Stopped while it was waiting to run again.";
    return "Stopped while it was waiting; it never ran.";
}

static void describe_rejection(const struct live_job *job, struct error *message)
{
    const char *reason = job->reason ? job->reason : "";
    if (job->life.ending == ENDING_REFUSED)
        write_message(message, "Refused: %s.", reason);
    else
        write_message(message, "It can never run on this cluster: %s.", reason);
}

void job_message_write_ending(const struct live_job *job, struct error *message)
{
    switch (job->life.state) {
    case JOB_COMPLETED:
        write_message(message, "Finished, after its run time of %s.",
                      human_duration(in_seconds(live_job_length(job, 0))).text);
        break;
    case JOB_FAILED:
        if (job->life.ending == ENDING_PREEMPTED)
            write_message(message, "Preempted, and nothing starts it again.");
        else if (job->life.ending == ENDING_NODE_DOWN)
            write_message(message, "Its node was removed, and it may not be requeued.");
        else
            write_message(message, "Failed, as it was asked to, after its run time of %s.",
                          human_duration(in_seconds(live_job_length(job, 0))).text);
        break;
    case JOB_TIMEOUT:
        if (job->life.ending == ENDING_DEADLINE)
            write_message(message, "Killed at the end of its reservation.");
        else
            write_message(message, "Killed at its limit of %s.",
                          human_duration(in_seconds(job->life.limit)).text);
        break;
    case JOB_CANCELLED:
        write_message(message, "%s", describe_stop(job));
        break;
    default:
        describe_rejection(job, message);
        break;
    }
}

void job_message_write(struct head *head, const struct live_job *job, struct error *message)
{
    if (job->life.state == JOB_PENDING)
        describe_wait(head, job, message);
    else if (job->life.state == JOB_RUNNING)
        write_message(message, "Holding its resources; Headroom runs no command.");
    else
        job_message_write_ending(job, message);
}
