#include "cli/commands/slurm_client.h"

#include <string.h>

#include "base/io/child.h"

static void describe_refusal(struct child *sbatch, struct error *error)
{
    // An error is printed on one line.
    for (char *byte = sbatch->err; *byte; byte++)
        if (*byte == '\n')
            *byte = ' ';

    const char *problem = "Slurm did not take the job array: ";
    if (!sbatch->started)
        problem = "--slurm: there is no sbatch here; run this on a login node";
    error_write(error, true, "%s%s", problem, sbatch->err);
}

const char *slurm_client_submit(const char *const *words, struct arena *arena, struct error *error)
{
    struct child sbatch = child_run(words, NULL);

    // With --parsable, sbatch prints "ID" or "ID;CLUSTER".
    size_t id_length = strspn(sbatch.out, "0123456789");
    const char *job_id = NULL;
    if (sbatch.succeeded && id_length > 0)
        job_id = arena_copy(arena, sbatch.out, id_length);
    else
        describe_refusal(&sbatch, error);

    child_free(&sbatch);
    return job_id;
}

enum queue_presence slurm_client_find(const char *job_id)
{
    const char *words[] = {"squeue", "--noheader", "--format=%i", "--jobs", job_id, NULL};
    struct child squeue = child_run(words, NULL);

    // squeue prints nothing for a job that has just ended, and fails for one that ended so long ago
    // that the controller has forgotten it.
    enum queue_presence presence = QUEUE_NO_ANSWER;
    if (squeue.succeeded)
        presence = squeue.out[0] != '\0' ? QUEUE_HAS_JOB : QUEUE_LACKS_JOB;
    else if (strstr(squeue.err, "Invalid job id"))
        presence = QUEUE_LACKS_JOB;

    child_free(&squeue);
    return presence;
}

bool slurm_client_cancel(const char *job_id)
{
    const char *words[] = {"scancel", job_id, NULL};
    struct child scancel = child_run(words, NULL);
    bool succeeded = scancel.succeeded;
    child_free(&scancel);
    return succeeded;
}
