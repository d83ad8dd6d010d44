#include "loadgen/run/preview.h"

#include "base/io/json.h"
#include "base/metrics/figure.h"

// The largest number of the shard's submits that fall within one second.
static size_t peak_rate(const struct load_test *test)
{
    const struct job *jobs = test->source.workload->jobs.items;
    size_t stride = test->shard_count;
    size_t peak = 0;

    // The jobs from `first` to `last` are those of the second that ends with the submit of `last`.
    size_t first = test->shard;
    for (size_t last = test->shard; load_test_includes_job(test, last); last += stride) {
        while (jobs[first].submit <= jobs[last].submit - SECOND)
            first += stride;

        size_t count = (last - first) / stride + 1;
        if (count > peak)
            peak = count;
    }
    return peak;
}

json_t *preview_replay(const struct load_test *test)
{
    int64_t count = 0;
    int64_t last_submit = 0;
    int64_t last_end = 0;
    double cpu_hours = 0;
    double gpu_hours = 0;

    // Each job is taken to start at once.
    for (size_t job = test->shard; load_test_includes_job(test, job); job += test->shard_count) {
        struct job_plan plan = load_test_plan_job(test, job);
        int64_t end = min_i64(plan.submit + plan.runtime, min_i64(plan.cancel, test->until));
        double task_hours = (double)plan.request->tasks * (double)(end - plan.submit) / HOUR;

        count++;
        last_submit = plan.submit;
        last_end = max_i64(last_end, end);
        cpu_hours += task_hours * in_wholes(plan.request->cpus);
        gpu_hours += task_hours * in_wholes(plan.request->gpus);
    }

    json_t *preview = json_object();
    json_put_number(preview, "jobs", (double)count);
    json_put_number(preview, "most_in_a_second", (double)peak_rate(test));
    json_put_number(preview, "last_submit", in_seconds(last_submit));
    json_put_number(preview, "last_end", in_seconds(last_end));
    json_put_number(preview, "cpu_hours", cpu_hours);
    json_put_number(preview, "gpu_hours", gpu_hours);
    return preview;
}

bool preview_check_caps(const json_t *preview, const struct load_config *config,
                        struct error *error)
{
    double jobs = figure_in(preview, "plan", "jobs");
    if (jobs > (double)config->max_jobs)
        return fail(
            error,
            "that is %s, and a run may have %s; stop sooner with --until, or raise --max-jobs",
            human_count(jobs, "job").text, human_number((double)config->max_jobs).text);

    double seconds = figure_in(preview, "plan", "last_end");
    double max_seconds = in_seconds(config->max_time);
    if (seconds > max_seconds)
        return fail(error,
                    "the jobs take %s even if none waits, and a run may last %s; go faster with "
                    "--speed, stop sooner with --until, or raise --max-time",
                    human_duration(seconds).text, human_duration(max_seconds).text);
    return true;
}

json_t *preview_first_submit(const struct load_test *test)
{
    if (test->shard >= test->source.workload->jobs.count)
        return json_null();

    struct job_plan plan = load_test_plan_job(test, test->shard);
    struct phrase tag = phrase_of("%s-0", test->run.text);
    struct sleep_job job = job_plan_to_send(&plan, tag.text);
    struct call_args args = {.kind = CALL_SUBMIT, .job = &job, .run = test->run.text};
    struct call_request request = {0};
    target_write_request(&test->target, &args, &request);

    json_t *submit = json_object();
    json_put(submit, "method", json_string(request.method));
    json_put(submit, "url", json_sprintf("%s%s", test->target.http.url, request.path.items));
    json_put(submit, "body", json_string(request.body.items));
    call_request_free(&request);
    return submit;
}
