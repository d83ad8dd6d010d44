// The stand-in head's HTTP server. fake_head_state.h says how the parts fit together.
#include "tests/support/fake_head.h"

#include <arpa/inet.h>

#include "base/util/memory.h"
#include "tests/support/fake_head_state.h"

static struct fake_head the_head = {.lock = PTHREAD_MUTEX_INITIALIZER};

pthread_mutex_t *fake_lock(void)
{
    return &the_head.lock;
}

struct fake_answer fake_text_answer(unsigned status, const char *text)
{
    return (struct fake_answer){.status = status, .body = strdup(text)};
}

struct fake_answer fake_json_answer(const struct fake_head *head, unsigned status, json_t *tree)
{
    char *body = json_dumps(tree, head->config.slurm_version ? JSON_INDENT(2) : 0);
    json_decref(tree);
    return (struct fake_answer){.status = status, .body = body};
}

struct fake_answer fake_list_answer(struct fake_head *head, json_t *tree)
{
    head->facts.lists++;
    struct fake_answer answer = fake_json_answer(head, 200, tree);
    if (head->config.fault == FAULT_CUTS_LISTS)
        answer.body[strlen(answer.body) / 2] = '\0';
    return answer;
}

static bool is_authorized(const struct fake_config *config, struct MHD_Connection *connection)
{
    if (!config->header)
        return true;

    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, config->header);
    return value && strcmp(value, config->value) == 0;
}

static struct fake_answer answer_request(struct fake_head *head, const struct fake_request *request)
{
    head->facts.requests++;
    if (!is_authorized(&head->config, request->connection))
        return fake_text_answer(401, "who are you?");
    if (head->config.kubernetes.is_on)
        return fake_kubernetes_answer(head, request);
    if (head->config.slurm_version)
        return fake_slurm_answer(head, request);
    return fake_ray_answer(head, request);
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, struct fake_answer answer)
{
    struct MHD_Response *response = answer.stream;
    if (answer.body)
        response = MHD_create_response_from_buffer(strlen(answer.body), answer.body,
                                                   MHD_RESPMEM_MUST_FREE);
    if (!response)
        return MHD_NO;

    if (answer.header)
        MHD_add_response_header(response, answer.header, answer.value);
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

// libmicrohttpd calls this for a request's headers, for each piece of its body, and at its end.
// `state` holds the body so far.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *size, void **state)
{
    (void)version;
    bool is_first_call = !*state;
    if (is_first_call)
        *state = memory_zeroed(1, sizeof(byte_array));

    byte_array *body = *state;
    if (is_first_call || *size > 0) {
        bytes_append(body, upload, *size);
        *size = 0;
        return MHD_YES;
    }

    struct fake_head *head = context;
    struct fake_request request = {
        .connection = connection,
        .method = method,
        .path = path,
        .body = body->items,
    };
    pthread_mutex_lock(&head->lock);
    struct fake_answer answer = answer_request(head, &request);
    pthread_mutex_unlock(&head->lock);
    return send_answer(connection, answer);
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode why)
{
    (void)context;
    (void)connection;
    (void)why;
    byte_array *body = *state;
    if (body)
        array_free(body);
    free(body);
}

// Listens on loopback, at a port that the system chooses.
static struct MHD_Daemon *start_daemon(struct fake_head *head)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD;
    struct MHD_OptionItem tls[3] = {{.option = MHD_OPTION_END}};
    if (head->config.has_tls) {
        flags |= MHD_USE_TLS;
        tls[0].option = MHD_OPTION_HTTPS_MEM_KEY;
        tls[0].ptr_value = (char *)read_file("key.pem");
        tls[1].option = MHD_OPTION_HTTPS_MEM_CERT;
        tls[1].ptr_value = (char *)read_file("cert.pem");
    }
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, head, MHD_OPTION_SOCK_ADDR, &address,
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_ARRAY,
                            tls, MHD_OPTION_END);
}

const char *fake_start(struct fake_config config)
{
    fake_stop();
    the_head.config = config;
    fake_kubernetes_reset(config.kubernetes);

    // Its tag is that of another run of `stress`, which makes it the hardest job to tell from ours.
    struct fake_job *others = fake_job_add(&the_head, "headroom-aaaaaaaaaa-0", YEAR);
    others->is_others = true;

    the_head.daemon = start_daemon(&the_head);
    require(the_head.daemon, "the stand-in did not start");
    int port = MHD_get_daemon_info(the_head.daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return text_of("%s://127.0.0.1:%d", config.has_tls ? "https" : "http", port);
}

static bool others_jobs_are_intact(const struct fake_head *head)
{
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (job->is_others && job->ending != FAKE_SUCCEEDED)
            return false;
    }
    return true;
}

struct fake_facts fake_facts(void)
{
    struct fake_head *head = &the_head;
    pthread_mutex_lock(&head->lock);
    struct fake_facts facts = head->facts;
    facts.jobs = fake_jobs_stored(head);
    facts.live = fake_jobs_live(head);
    facts.others_job_is_intact = others_jobs_are_intact(head);
    facts.last_submit = text_of("%s", head->last_submit.count ? head->last_submit.items : "");
    pthread_mutex_unlock(&head->lock);
    return facts;
}

void fake_stop(void)
{
    if (the_head.daemon)
        MHD_stop_daemon(the_head.daemon);
    fake_kubernetes_reset((struct kubernetes_config){0});
    array_free(&the_head.jobs);
    array_free(&the_head.last_submit);
    the_head = (struct fake_head){.lock = PTHREAD_MUTEX_INITIALIZER};
}

int fake_leave(void **state)
{
    fake_stop();
    return sandbox_leave(state);
}
