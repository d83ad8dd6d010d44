#include "workloads/model/job_ids.h"

#include "base/util/format.h"
#include "base/util/memory.h"

struct id_assigner {
    const struct workload *workload;
    struct job_ids *ids;
    byte_array text;        // the id that is being put together
    ARRAY(uint32_t) claims; // by id: how many jobs have asked for it
    size_t renamed;         // how many of the ids that were given got a suffix
    uint32_t first_renamed;
};

// Takes the id in `text`, with as many suffixes as make it new. Returns its number.
static uint32_t claim_id(struct id_assigner *assigner)
{
    for (;;) {
        uint32_t id = intern_add(&assigner->ids->texts, assigner->text.items, assigner->text.count);
        if (id == assigner->claims.count) {
            array_push(&assigner->claims, 1);
            return id;
        }

        assigner->claims.items[id]++;
        bytes_put(&assigner->text, "#");
        bytes_put(&assigner->text, exact_count(assigner->claims.items[id]).text);
    }
}

void job_put_wanted_id(byte_array *text, const struct workload *workload, const struct job *job)
{
    if (job->id_kind == ID_TEXT) {
        bytes_put(text, intern_at(&workload->ids, job->id));
        return;
    }

    if (job->id_kind == ID_GENERATED) {
        bytes_put(text, intern_at(&workload->streams, job->stream));
        bytes_put(text, "-");
    }
    bytes_put(text, exact_count(job->id).text);
}

uint64_t job_hash(const struct workload *workload, const struct job *job)
{
    // A log repeats the id of a job that was requeued, but hardly its wait too.
    uint64_t hash = mix64((uint64_t)job->recorded_wait);
    hash = mix64_text(hash, intern_at(&workload->streams, job->stream));
    if (job->id_kind == ID_TEXT)
        return mix64_text(hash, intern_at(&workload->ids, job->id));
    return mix64(hash ^ job->id);
}

static void assign_id(struct id_assigner *assigner, size_t index)
{
    const struct job *job = &assigner->workload->jobs.items[index];
    assigner->text.count = 0;
    job_put_wanted_id(&assigner->text, assigner->workload, job);
    size_t wanted_length = assigner->text.count;
    uint32_t id = claim_id(assigner);
    assigner->ids->of_job[index] = id;

    bool got_suffix = assigner->text.count > wanted_length;
    if (!got_suffix || job->id_kind == ID_GENERATED)
        return;
    if (assigner->renamed == 0)
        assigner->first_renamed = id;
    assigner->renamed++;
}

void job_ids_init(struct job_ids *ids, const struct workload *workload, struct warnings *warnings)
{
    *ids = (struct job_ids){.of_job = memory_zeroed(workload->jobs.count, sizeof *ids->of_job)};
    struct id_assigner assigner = {.workload = workload, .ids = ids};

    for (size_t index = 0; index < workload->jobs.count; index++)
        if (workload->jobs.items[index].id_kind != ID_GENERATED)
            assign_id(&assigner, index);
    for (size_t index = 0; index < workload->jobs.count; index++)
        if (workload->jobs.items[index].id_kind == ID_GENERATED)
            assign_id(&assigner, index);

    if (assigner.renamed > 0)
        warn(warnings, "%s had the id of an earlier one and got a suffix, as in '%.80s'",
             human_count((double)assigner.renamed, "job").text,
             (const char *)intern_at(&ids->texts, assigner.first_renamed));
    array_free(&assigner.text);
    array_free(&assigner.claims);
}

void job_ids_free(struct job_ids *ids)
{
    intern_free(&ids->texts);
    free(ids->of_job);
}
