#include "workloads/model/job_ids.h"

#include "base/util/format.h"
#include "base/util/memory.h"

struct namer {
    struct intern *texts;
    ARRAY(char) text;
    ARRAY(uint32_t) repeats; // by id: how often it was asked for again
    size_t renamed;
    uint32_t example;
};

static void append(struct namer *namer, const char *part)
{
    while (*part)
        array_push(&namer->text, *part++);
}

static uint32_t claim(struct namer *namer)
{
    for (;;) {
        uint32_t id = intern_add(namer->texts, namer->text.items, namer->text.count);
        if (id == namer->repeats.count) {
            array_push(&namer->repeats, 0);
            return id;
        }
        append(namer, "#");
        append(namer, exact_count(++namer->repeats.items[id] + 1).text);
    }
}

static uint32_t name_job(struct namer *namer, const struct workload *workload,
                         const struct job *job)
{
    namer->text.count = 0;
    if (job->id_kind == ID_GENERATED) {
        append(namer, intern_at(&workload->streams, job->stream));
        append(namer, "-");
    }
    append(namer, job->id_kind == ID_TEXT ? intern_at(&workload->ids, job->id)
                                          : exact_count(job->id).text);
    size_t length = namer->text.count;
    uint32_t id = claim(namer);
    if (namer->text.count > length && job->id_kind != ID_GENERATED && namer->renamed++ == 0)
        namer->example = id;
    return id;
}

void job_ids_init(struct job_ids *ids, const struct workload *workload, struct warnings *warnings)
{
    *ids = (struct job_ids){.of_job = memory_zeroed(workload->jobs.count, sizeof *ids->of_job)};
    struct namer namer = {.texts = &ids->texts};
    for (int generated = 0; generated <= 1; generated++)
        for (size_t index = 0; index < workload->jobs.count; index++)
            if ((workload->jobs.items[index].id_kind == ID_GENERATED) == generated)
                ids->of_job[index] = name_job(&namer, workload, &workload->jobs.items[index]);
    if (namer.renamed)
        warn(warnings, "%s had the id of an earlier one and got a suffix, as in '%.80s'",
             human_count((double)namer.renamed, "job").text,
             (const char *)intern_at(&ids->texts, namer.example));
    array_free(&namer.text);
    array_free(&namer.repeats);
}

void job_ids_free(struct job_ids *ids)
{
    intern_free(&ids->texts);
    free(ids->of_job);
}
