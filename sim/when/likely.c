#include "sim/when/likely.h"

#include "base/io/json.h"
#include "base/util/memory.h"
#include "sim/prediction/prediction.h"
#include "sim/scenario/site_history.h"
#include "sim/when/summary_values.h"

struct likely_call {
    const struct when_question *question;
    size_t request_job;
};

struct likely_answer {
    struct prediction prediction; // its `starts` says only whether there are any
    struct likely_start starts[];
};

// This runs in the copy, so it neither restores nor frees anything.
static void predict(void *context, void *bytes)
{
    const struct likely_call *call = context;
    const struct when_question *question = call->question;
    struct replication *run = question->run;
    struct likely_answer *answer = bytes;
    if (call->request_job != NO_INDEX)
        run->workload.jobs.items[call->request_job].submit = 0;

    struct workload history = {0};
    struct error why;
    if (!site_history_build(question->scenario, question->files, &history, NULL, &why)) {
        error_write(&answer->prediction.basis, false,
                    "There is no likely range, as the history cannot be read: %s", why.text);
        return;
    }

    struct sim_config snapshot = sim_config_unobserved(&run->config);
    struct prediction_input input = {
        .snapshot = &snapshot,
        .history = history.jobs.count > 0 ? &history : NULL,
        .is_kubernetes = question->scenario->cluster_config.is_kubernetes,
    };
    answer->prediction = prediction_make(&input);
    if (answer->prediction.starts)
        memcpy(answer->starts, answer->prediction.starts,
               run->workload.jobs.count * sizeof *answer->starts);
}

struct process_copy likely_starts_begin(const struct when_question *question, size_t request_job)
{
    struct likely_call call = {.question = question, .request_job = request_job};
    size_t jobs = question->run->workload.jobs.count;
    return process_copy_begin(predict, &call,
                              sizeof(struct likely_answer) + jobs * sizeof(struct likely_start));
}

// A new object, or NULL if the job has no likely start.
static json_t *describe_start(const struct likely_answer *answer, size_t job,
                              const struct workload *workload)
{
    if (!answer->prediction.starts || answer->starts[job].median == NEVER)
        return NULL;

    json_t *range = json_object();
    when_put_time(range, "early", answer->starts[job].early, workload);
    when_put_time(range, "median", answer->starts[job].median, workload);
    when_put_time(range, "late", answer->starts[job].late, workload);
    json_put(range, "is_corrected", json_boolean(answer->starts[job].is_corrected));
    return range;
}

static json_t *describe_prediction(const struct prediction *prediction)
{
    json_t *figures = json_object();
    json_put(figures, "basis", json_of_text(prediction->basis.text));
    json_put_number(figures, "coverage", PREDICTION_COVERAGE / 100.0);
    json_put_number(figures, "replications", (double)prediction->replications);
    json_put_number(figures, "past_moments", (double)prediction->past_moments);
    json_put_number(figures, "history_jobs", (double)prediction->history_jobs);
    json_put_number(figures, "unreached", (double)prediction->unreached);
    return figures;
}

static void add_likely_starts(const struct likely_answer *answer, const struct workload *workload,
                              json_t *summary)
{
    json_put(summary, "prediction", describe_prediction(&answer->prediction));

    size_t job;
    json_t *row;
    json_array_foreach (json_object_get(summary, "jobs"), job, row)
        json_put(row, "likely", describe_start(answer, job, workload));

    json_t *request = json_object_get(summary, "request");
    if (request)
        json_put(request, "likely", describe_start(answer, workload->jobs.count - 1, workload));
}

bool likely_starts_finish(struct process_copy *copy, const struct workload *workload,
                          json_t *summary, struct error *error)
{
    struct likely_answer *answer = memory_zeroed(1, copy->size + sizeof *answer);
    bool succeeded = process_copy_finish(copy, answer, error);
    if (succeeded && summary)
        add_likely_starts(answer, workload, summary);
    free(answer);
    return succeeded;
}
