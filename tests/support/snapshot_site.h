// A small site's folder with a snapshot of its queue, taken at noon on 2 March 2026.
#pragma once

#include "tests/support/site_folder.h"
#include "workloads/model/job_ids.h"

#define NOON "2026-03-02T12:00:00"

// Slurm's order and backfill, but without its timers, so that starts are round numbers.
#define AT_ONCE "policy: {preset: slurm, cycle: instant}\n"

// A line of `scontrol -o show job` for a job of one task. Its own keys replace the usual ones.
static inline const char *job_line(int id, const char *keys)
{
    return text_of("JobId=%d JobName=j UserId=ann(1000) Priority=10 Nice=0 JobState=PENDING "
                   "Reason=None Dependency=(null) TimeLimit=01:00:00 "
                   "SubmitTime=2026-03-02T11:00:00 EligibleTime=2026-03-02T11:00:00 "
                   "AccrueTime=2026-03-02T11:00:00 Partition=gpu NumNodes=1 NumCPUs=1 NumTasks=1 "
                   "CPUs/Task=1 MinMemoryNode=1G OverSubscribe=OK %s\n",
                   id, keys);
}

// It has run since 11:30 on one node.
static inline const char *running_line(int id, const char *node, int gpus, const char *keys)
{
    return job_line(id, text_of("JobState=RUNNING StartTime=2026-03-02T11:30:00 NodeList=%s "
                                "TRES=cpu=1,mem=1G,node=1,gres/gpu=%d %s",
                                node, gpus, keys));
}

// It asks for all the GPUs of the site.
static inline const char *wide_line(int id, const char *keys)
{
    return job_line(id, text_of("NumNodes=4-4 NumTasks=4 TresPerNode=gres/gpu:4 %s", keys));
}

static inline void write_queue(const char *const *lines)
{
    const char *text = "";
    for (; *lines; lines++)
        text = text_of("%s%s", text, *lines);
    write_export("jobs.txt", text);
    write_export("date.txt", NOON "\n");
}

#define QUEUE(...) write_queue((const char *const[]){__VA_ARGS__, NULL})

// Plays the folder `site` from its snapshot, in a scenario with these further lines.
static inline struct play *play_snapshot(const char *lines)
{
    const char *site = text_of("%s/site", shell(0, "printf %%s \"$PWD\"").out);
    return play_run("cluster: '%s'\nworkload: {queue: {trace: '%s', format: snapshot}}\n%s", site,
                    site, lines);
}

// Each job as ID@START, in minutes, in the workload's order. It destroys the play.
static inline const char *starts_of(struct play *play)
{
    const struct workload *workload = &play->run.workload;
    struct job_ids ids;
    job_ids_init(&ids, workload, NULL);

    const char *text = "";
    for (size_t job = 0; job < workload->jobs.count; job++) {
        int64_t start = play->run.schedule.outcomes[job].start;
        const char *minutes = start == NEVER ? "never" : text_of("%g", in_seconds(start) / 60);
        text = text_of("%s%s%s@%s", text, job > 0 ? " " : "", job_id(&ids, job), minutes);
    }
    job_ids_free(&ids);
    play_destroy(play);
    return text;
}
