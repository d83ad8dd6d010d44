#include "tests/support/fake_head.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <pthread.h>
#include <unistd.h>

#include "base/util/bytes.h"
#include "base/util/clock.h"

enum status { RUNNING, SUCCEEDED, FAILED, STOPPED, DELETED };

struct job {
    char id[64], mark[64];
    int64_t began, end;
    enum status ending;
    enum fault fault;
    bool holds_cpu, never_starts;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct fake {
    struct fake_setup setup;
    struct MHD_Daemon *daemon;
    ARRAY(struct job) jobs;
    struct fake_facts facts;
    byte_array last_submit;
    bool has_refused;
} head;

// A NULL body hangs up.
struct answer {
    unsigned status;
    char *body;
};

static struct answer json_answer(unsigned status, json_t *tree)
{
    char *body = json_dumps(tree, head.setup.slurm_version ? JSON_INDENT(2) : 0);
    json_decref(tree);
    return (struct answer){status, body};
}

static struct answer slurm_error(unsigned status, int number, const char *words)
{
    return json_answer(status, json_pack("{s[{ss si ss}]}", "errors", "description", "It failed",
                                         "error_number", number, "error", words));
}

static enum status status_of(const struct job *job)
{
    return clock_of(CLOCK_REALTIME) < job->end ? RUNNING : job->ending;
}

static json_t *slurm_time(int64_t time)
{
    json_int_t seconds = time == NEVER ? 0 : time / SECOND;
    return head.setup.slurm_version == 38
               ? json_integer(seconds)
               : json_pack("{sb sb sI}", "set", 1, "infinite", 0, "number", seconds);
}

static json_t *record_of(const struct job *job)
{
    static const char *const NAMES[][2] = {{"RUNNING", "RUNNING"},
                                           {"SUCCEEDED", "COMPLETED"},
                                           {"FAILED", "FAILED"},
                                           {"STOPPED", "CANCELLED"}};
    enum status status = status_of(job);
    const char *word = NAMES[status][head.setup.slurm_version ? 1 : 0];
    const char *reason = "None";
    if (status == RUNNING && job->never_starts) {
        word = "PENDING";
        reason = head.setup.reason ? head.setup.reason : reason;
    }
    if (head.setup.slurm_version)
        return json_pack("{sI ss so ss ss so so so}", "job_id",
                         (json_int_t)strtol(job->id, NULL, 10), "name", job->mark, "job_state",
                         json_pack(head.setup.slurm_version == 38 ? "s" : "[s]", word),
                         "state_reason", reason, "nodes", job->never_starts ? "" : "n1",
                         "submit_time", slurm_time(job->began), "start_time",
                         slurm_time(job->began), "end_time", slurm_time(job->end));
    return json_pack("{ss ss ss ss? sI so s{ss} ss?}", "submission_id", job->id, "status", word,
                     "message", "a \"tricky\" } ] \\", "error_type",
                     status == FAILED ? "SUPERVISOR_DIED" : NULL, "start_time",
                     (json_int_t)(job->began / 1000), "end_time",
                     status == RUNNING ? json_null() : json_integer(job->end / 1000), "metadata",
                     "headroom.mark", job->mark, "driver_agent_http_address",
                     head.setup.fault == FAULT_REVIVES ? "an address" : NULL);
}

static struct job *add_job(const char *mark, int64_t runtime, enum fault fault, bool has_own_id)
{
    struct job job = {.began = clock_of(CLOCK_REALTIME),
                      .ending = fault == FAULT_FAILS   ? FAILED
                                : fault == FAULT_LOSES ? DELETED
                                                       : SUCCEEDED,
                      .fault = fault};
    job.end = fault == FAULT_STICKS || fault == FAULT_UNSTOPPABLE ? NEVER
              : fault == FAULT_LOSES                              ? 0
                                                                  : job.began + runtime;
    snprintf(job.mark, sizeof job.mark, "%s", mark);
    snprintf(job.id, sizeof job.id, "%s", mark);
    if (has_own_id || head.setup.slurm_version)
        snprintf(job.id, sizeof job.id, head.setup.slurm_version ? "%zu" : "%zu of/ours",
                 head.jobs.count + 1);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see fake_stop clear the global
    array_push(&head.jobs, job);
    return &array_last(&head.jobs);
}

static bool is_others(const struct job *job)
{
    return job == head.jobs.items || strcmp(job->mark, "training") == 0;
}

static int count_jobs(bool only_live)
{
    int count = 0;
    for (size_t index = 1; index < head.jobs.count; index++)
        count += !is_others(&head.jobs.items[index]) &&
                 status_of(&head.jobs.items[index]) < (only_live ? SUCCEEDED : DELETED);
    return count;
}

static void allocate(struct job *job, bool wants_cpu)
{
    int held = 0;
    for (size_t index = 0; index < head.jobs.count; index++)
        held += head.jobs.items[index].holds_cpu && status_of(&head.jobs.items[index]) == RUNNING;
    bool is_full = head.setup.cpus > 0 && held >= head.setup.cpus;
    job->never_starts = head.setup.fault == FAULT_NEVER_STARTS || (wants_cpu && is_full);
    job->holds_cpu = wants_cpu && !job->never_starts;
    if (job->never_starts)
        job->end = NEVER;
}

static struct answer refusal(struct MHD_Connection *connection)
{
    head.has_refused = true;
    if (head.setup.slurm_version)
        return json_answer(
            500, json_pack("{s[{si ss}]}", "errors", "error_code", 2014, "error", "No such nodes"));
    const char *token = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    const char *key = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Key");
    char *body = NULL;
    require(asprintf(&body, "Traceback:\n  a line\n=Error: \033[31m\xff no, to %s and %s\n",
                     token ? token : "", key ? key : "") > 0,
            "out of memory");
    return (struct answer){500, body};
}

// Slurm keeps a record of a job that no node could run.
static void record_refusal(const char *body)
{
    json_t *tree = json_loads(body, 0, NULL);
    add_job(json_text(tree, "job.name"), 0, FAULT_FAILS, true)->never_starts = true;
    json_decref(tree);
}

static struct answer slurm_receipt(void)
{
    json_t *receipt = json_pack("{s[] sI}", "errors", "job_id", (json_int_t)head.jobs.count);
    if (head.setup.remarks)
        json_object_update_new(receipt, json_loads(head.setup.remarks, 0, NULL));
    return json_answer(200, receipt);
}

static void pause_unlocked(int microseconds)
{
    pthread_mutex_unlock(&lock);
    usleep(microseconds);
    pthread_mutex_lock(&lock);
}

static struct answer submit(struct MHD_Connection *connection, const char *body)
{
    enum fault fault = ++head.facts.submits % 5 == 0 ? head.setup.fault : FAULT_NONE;
    head.last_submit.count = 0;
    bytes_put(&head.last_submit, body);
    if (head.setup.trouble == SLURM_UNKNOWN_USER)
        return slurm_error(500, 6010, "Rejecting unknown user");
    if (fault == FAULT_REFUSES && head.setup.slurm_version)
        record_refusal(body);
    if (fault == FAULT_REFUSES ||
        (head.setup.max_live && count_jobs(true) >= head.setup.max_live) ||
        (head.setup.stays_broken && head.has_refused))
        return refusal(connection);
    if (fault == FAULT_PRETENDS)
        return (struct answer){200, strdup("<html>\n<p>Please log in</html>")};
    if (fault == FAULT_FREEZES && head.facts.submits == 10)
        sleep(1);
    if (fault == FAULT_ANSWERS_LATE)
        pause_unlocked(1300000);
    json_t *tree = json_loads(body, JSON_REJECT_DUPLICATES, NULL);
    const char *mark = json_text(tree, head.setup.slurm_version ? "job.name" : "submission_id");
    int64_t runtime =
        strstr(body, "sleep ") ? (int64_t)(strtod(strstr(body, "sleep ") + 6, NULL) * SECOND) : 0;
    if (fault == FAULT_RESTARTS && head.facts.submits == 10) {
        head.jobs.count = 1;
        add_job("training", YEAR, FAULT_NONE, true);
    }
    if (fault == FAULT_DUPLICATES)
        add_job(mark, runtime, fault, true);
    struct job *job = add_job(mark, runtime, fault, head.setup.fault == FAULT_RENAMES);
    allocate(job, head.setup.slurm_version || json_object_get(tree, "entrypoint_num_cpus"));
    json_decref(tree);
    if (fault == FAULT_HANGS_UP)
        return (struct answer){0};
    if (head.setup.slurm_version)
        return slurm_receipt();
    return json_answer(200, json_pack("{ss}", "submission_id", job->id));
}

static json_t *listed(json_t *records)
{
    return head.setup.slurm_version ? json_pack("{s[{ss}] so s[]}", "warnings", "description",
                                                "\"jobs\": [", "jobs", records, "errors")
                                    : records;
}

static struct answer list(void)
{
    head.facts.lists++;
    json_t *records = json_array();
    for (size_t index = 0; index < head.jobs.count; index++)
        if (status_of(&head.jobs.items[index]) != DELETED)
            json_array_append_new(records, record_of(&head.jobs.items[index]));
    struct answer answer = json_answer(200, listed(records));
    if (head.setup.fault == FAULT_CUTS_LISTS)
        answer.body[strlen(answer.body) / 2] = '\0';
    return answer;
}

static struct answer ping(void)
{
    enum slurm_trouble trouble = head.setup.trouble;
    const char *key = head.setup.slurm_version == 38 ? "ping" : "pinged";
    const char *backup = trouble == SLURM_BAD_TOKEN || trouble == SLURM_DOWN ? "DOWN" : "UP";
    json_t *tree = json_pack("{s[{ss}{ss}] s[]}", "pings", key, "DOWN", key, backup, "errors");
    if (trouble != SLURM_NO_DATABASE)
        return json_answer(200, tree);
    json_array_append_new(
        json_object_get(tree, "errors"),
        json_pack("{si ss}", "error_number", 7000, "error", "Unable to connect to database"));
    return json_answer(500, tree);
}

static struct answer answer_on_job(const char *method, const char *rest)
{
    bool is_slurm = head.setup.slurm_version;
    struct job *job = NULL;
    for (struct job *each = head.jobs.items; each < head.jobs.items + head.jobs.count; each++)
        if (strncmp(rest, each->id, strlen(each->id)) == 0 && strchr("/", rest[strlen(each->id)]) &&
            status_of(each) != DELETED)
            job = each;
    if (!job)
        return is_slurm ? json_answer(500, json_pack("{s[{si}]}", "errors", "error_number", 2017))
                        : (struct answer){404, strdup("no such job")};
    bool is_running = status_of(job) == RUNNING;
    if (strcmp(method, "GET") == 0 && strstr(rest, "/logs"))
        return json_answer(200, json_pack("{ss}", "logs", ""));
    if (strcmp(method, "GET") == 0) {
        return json_answer(200,
                           is_slurm ? listed(json_pack("[o]", record_of(job))) : record_of(job));
    }
    if (head.setup.trouble == SLURM_DENIES_STOPS)
        return json_answer(200, json_pack("{s[{s{si ss}}] s[]}", "status", "error", "code", 2002,
                                          "message", "Access/permission denied", "errors"));
    if (is_slurm || strcmp(method, "POST") == 0) {
        if (is_running && job->fault != FAULT_UNSTOPPABLE && job->ending != STOPPED) {
            job->end = clock_of(CLOCK_REALTIME) + SECOND / 20; // a stop takes a while
            job->ending = STOPPED;
        }
        return json_answer(200, is_slurm ? json_pack("{s[]}", "errors")
                                         : json_pack("{sb}", "stopped", is_running));
    }
    if (!is_running && head.setup.fault == FAULT_REVIVES &&
        clock_of(CLOCK_REALTIME) < job->end + 3 * SECOND / 10)
        head.facts.revived++;
    job->ending = is_running ? job->ending : DELETED;
    return is_running ? (struct answer){500, strdup("it is running")}
                      : json_answer(200, json_pack("{sb}", "deleted", 1));
}

static struct answer answer(struct MHD_Connection *connection, const char *method, const char *path,
                            const char *body)
{
    head.facts.requests++;
    const char *value = head.setup.header ? MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                                                        head.setup.header)
                                          : NULL;
    if (head.setup.header && !(value && strcmp(value, head.setup.value) == 0))
        return (struct answer){401, strdup("who are you?")};
    char prefix[32] = "/api/";
    if (head.setup.slurm_version)
        snprintf(prefix, sizeof prefix, "/slurm/v0.0.%d/", head.setup.slurm_version);
    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return (struct answer){404, strdup("no such path")};
    path += strlen(prefix);
    if (strcmp(path, "version") == 0)
        return json_answer(200, json_pack("{ss}", "ray_version", "2.0<b>"));
    if (strcmp(path, "ping") == 0)
        return ping();
    if (head.setup.trouble == SLURM_BAD_TOKEN)
        return slurm_error(511, 1007, "Protocol authentication error");
    if (head.setup.trouble == SLURM_DOWN)
        return slurm_error(500, -1, "Unspecified error");
    if (strcmp(path, "job/submit") == 0 || strcmp(path, "jobs/") == 0 || strcmp(path, "jobs") == 0)
        return strcmp(method, "POST") == 0 ? submit(connection, body) : list();
    return answer_on_job(method, strchr(path, '/') + 1);
}

static enum MHD_Result handle(void *unused, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *size, void **state)
{
    (void)unused, (void)version;
    byte_array *body = *state;
    if (!body || *size > 0) {
        *state = body = body ? body : calloc(1, sizeof *body);
        bytes_append(body, upload, *size);
        *size = 0;
        return MHD_YES;
    }
    pthread_mutex_lock(&lock);
    struct answer reply = answer(connection, method, path, body->items);
    pthread_mutex_unlock(&lock);
    if (!reply.body)
        return MHD_NO;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(reply.body), reply.body, MHD_RESPMEM_MUST_FREE);
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

static void forget(void *unused, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why)
{
    (void)unused, (void)connection, (void)why;
    if (*state)
        array_free((byte_array *)*state);
    free(*state);
}

const char *fake_start(struct fake_setup setup)
{
    fake_stop();
    head.setup = setup;
    add_job("headroom-aaaaaaaaaa-0", YEAR, FAULT_NONE, false);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    head.daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
            (setup.has_tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, handle, NULL, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED,
        forget, NULL, setup.has_tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END,
        setup.has_tls ? read_file("key.pem") : NULL, MHD_OPTION_HTTPS_MEM_CERT,
        setup.has_tls ? read_file("cert.pem") : NULL, MHD_OPTION_END);
    require(head.daemon, "the stand-in did not start");
    return text_of("http%s://127.0.0.1:%d", setup.has_tls ? "s" : "",
                   MHD_get_daemon_info(head.daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
}

struct fake_facts fake_facts(void)
{
    pthread_mutex_lock(&lock);
    struct fake_facts facts = head.facts;
    facts.jobs = count_jobs(false);
    facts.live = count_jobs(true);
    facts.others_job_is_intact = true;
    for (const struct job *job = head.jobs.items; job < head.jobs.items + head.jobs.count; job++)
        facts.others_job_is_intact &= !is_others(job) || job->ending == SUCCEEDED;
    facts.last_submit = text_of("%s", head.last_submit.count ? head.last_submit.items : "");
    pthread_mutex_unlock(&lock);
    return facts;
}

void fake_stop(void)
{
    if (head.daemon)
        MHD_stop_daemon(head.daemon);
    array_free(&head.jobs);
    array_free(&head.last_submit);
    memset(&head, 0, sizeof head);
}

int fake_leave(void **state)
{
    fake_stop();
    return sandbox_leave(state);
}
