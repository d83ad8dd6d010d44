#include "loadgen/run/outline.h"

#include "base/io/json.h"

json_t *outline_of_replay(const struct campaign *campaign)
{
    const struct workload *workload = campaign->source.workload;
    const struct job *jobs = workload->jobs.items;
    int64_t count = 0, peak = 0, last_submit = 0, last_end = 0;
    double cpu_hours = 0, gpu_hours = 0;
    for (size_t index = campaign->shard, recent = index;
         index < workload->jobs.count && jobs[index].submit <= campaign->until;
         index += campaign->shards) {
        const struct job *job = &jobs[index];
        const struct request *request = workload_request(workload, job->request);
        int64_t end = min_i64(min_i64(job->submit + job->runtime, job->cancel), campaign->until);
        double task_hours = (double)request->tasks * (double)(end - job->submit) / HOUR;
        while (jobs[recent].submit <= job->submit - SECOND)
            recent += campaign->shards;
        peak = max_i64(peak, (int64_t)((index - recent) / campaign->shards) + 1);
        count++;
        last_submit = job->submit;
        last_end = max_i64(last_end, end);
        cpu_hours += task_hours * in_wholes(request->cpus);
        gpu_hours += task_hours * in_wholes(request->gpus);
    }
    json_t *outline = json_object();
    json_put_number(outline, "jobs", (double)count);
    json_put_number(outline, "most_in_a_second", (double)peak);
    json_put_number(outline, "last_submit", in_seconds(last_submit));
    json_put_number(outline, "last_end", in_seconds(last_end));
    json_put_number(outline, "cpu_hours", cpu_hours);
    json_put_number(outline, "gpu_hours", gpu_hours);
    return outline;
}

bool outline_check(const json_t *outline, const struct conduct *conduct, struct error *error)
{
    double jobs = json_figure(outline, "jobs");
    double length = json_figure(outline, "last_end");
    double allowed = in_seconds(conduct->max_time);
    if (jobs > (double)conduct->max_jobs)
        return fail(
            error,
            "that is %s, and a run may have %s; stop sooner with --until, or raise --max-jobs",
            human_count(jobs, "job").text, human_number((double)conduct->max_jobs).text);
    return length <= allowed ||
           fail(error,
                "the jobs take %s even if none waits, and a run may last %s; go faster with "
                "--speed, stop sooner with --until, or raise --max-time",
                human_duration(length).text, human_duration(allowed).text);
}

json_t *outline_first_submit(const struct campaign *campaign)
{
    const struct target *target = &campaign->target;
    if (campaign->shard >= campaign->source.workload->jobs.count)
        return json_null();
    struct booking booking = campaign_booking(campaign, campaign->shard);
    struct phrase mark = phrase_of("%.64s-0", campaign->run.text);
    struct order order = booking_order(&booking, mark.text);
    byte_array path = {0};
    byte_array body = {0};
    target->api->write_submit(target, &order, &body);
    json_t *submit = json_pack("{ss ss+ ss}", "method", target->api->routes[CALL_SUBMIT].method,
                               "url", target->access.url,
                               target_path(target, CALL_SUBMIT, NULL, &path), "body", body.items);
    array_free(&body);
    array_free(&path);
    return submit;
}
