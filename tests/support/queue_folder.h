// Writes a site's folder, `site`, with a snapshot that was taken at 09:00 on Monday 2 March 2026.
//
// Its partition gpu has the nodes a1 and a2, each of four a100 GPUs. Its partition old has the node
// v1, of four v100 GPUs, for at most four hours.
#pragma once

#include "tests/support/sandbox.h"

struct queued_job {
    const char *id;   // with what else scontrol says of an array's task
    const char *user; // ann if it is NULL
    int nodes;        // 1 if it is 0
    int gpus;         // on each node
    const char *limit;
    const char *running_on; // for the last hour; NULL if the job waits
    const char *reason;     // Priority if it is NULL
    const char *dependency;
    bool is_new; // it was submitted at the snapshot's moment, and not an hour before
};

// `settings` are further lines of its slurm.conf. It has no jobs yet.
static inline void write_site(const char *settings)
{
    shell(0, "rm -rf site && mkdir site");
    write_file("site/date.txt", "2026-03-02T09:00:00\n");
    write_file("site/jobs.txt", "No jobs in the system\n");
    write_file("site/slurm.conf",
               text_of("SelectType=select/cons_tres\n"
                       "GresTypes=gpu\n"
                       "NodeName=a[1-2] CPUs=16 RealMemory=64000 Gres=gpu:a100:4\n"
                       "NodeName=v1 CPUs=16 RealMemory=64000 Gres=gpu:v100:4\n"
                       "PartitionName=gpu Nodes=a[1-2] Default=YES DefMemPerCPU=1000\n"
                       "PartitionName=old Nodes=v1 MaxTime=4:00:00 DefMemPerCPU=1000\n%s\n",
                       settings));
}

static inline const char *job_record(struct queued_job job)
{
    const char *submit = job.is_new ? "2026-03-02T09:00:00" : "2026-03-02T08:00:00";
    const char *state = text_of("JobState=PENDING Reason=%s RunTime=00:00:00 StartTime=Unknown",
                                job.reason ? job.reason : "Priority");
    if (job.running_on)
        state = text_of("JobState=RUNNING Reason=None RunTime=01:00:00 StartTime=%s NodeList=%s",
                        submit, job.running_on);

    bool is_held = job.reason && strstr(job.reason, "JobHeld");
    int nodes = job.nodes ? job.nodes : 1;
    return text_of(
        "JobId=%s JobName=train UserId=%s(2001) Priority=%d Nice=0 %s Dependency=%s "
        "TimeLimit=%s SubmitTime=%s EligibleTime=%s Partition=gpu NumNodes=%d NumCPUs=%d "
        "NumTasks=%d CPUs/Task=1 TRES=cpu=%d,mem=%dM,node=%d,gres/gpu=%d MinCPUsNode=1 "
        "MinMemoryCPU=1000M OverSubscribe=OK TresPerNode=gres:gpu:%d\n",
        job.id, job.user ? job.user : "ann", is_held ? 0 : 1, state,
        job.dependency ? job.dependency : "(null)", job.limit, submit, submit, nodes, nodes, nodes,
        nodes, 1000 * nodes, nodes, nodes * job.gpus, job.gpus);
}

static inline void add_job(struct queued_job job)
{
    const char *before = read_file("site/jobs.txt");
    if (!strstr(before, "JobId"))
        before = "";
    write_file("site/jobs.txt", text_of("%s%s", before, job_record(job)));
}

// Job 1 fills a1 for two more hours, and job 2 half of a2 for one. Job 3 waits for both nodes, and
// then has them for an hour.
static inline void write_busy_site(void)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 4, .limit = "03:00:00", .running_on = "a1"});
    add_job((struct queued_job){.id = "2", .gpus = 2, .limit = "02:00:00", .running_on = "a2"});
    add_job(
        (struct queued_job){.id = "3", .user = "bob", .nodes = 2, .gpus = 4, .limit = "01:00:00"});
}

static inline json_t *when(const char *options)
{
    return parsed(shell(0, "headroom when site --json %s", options).out);
}

// What it prints, with each run of blanks and line ends as one blank.
static inline const char *when_says(const char *options)
{
    return shell(0, "headroom when site %s | tr -s ' \\n' ' '", options).out;
}

static inline json_t *job_in(const json_t *summary, const char *id)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(summary, "jobs"), index, row) {
        if (strcmp(json_text(row, "id"), id) == 0)
            return row;
    }
    give_up("there is no job %s", id);
}
