#include "tests/support/live.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LISTENING "listening on http://127.0.0.1:"

enum {
    READ_TIMEOUT_SECONDS = 60,
    POLL_MICROSECONDS = 10000,
    MAX_POLLS = 6000,
    EXIT_CANNOT_RUN = 127,
};

static struct {
    pid_t process; // 0 if none runs
    int port;
} server;

// Runs in the child. The server dies with the test, even if that crashes.
static _Noreturn void exec_server(const char *command, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(EXIT_CANNOT_RUN);
}

static int read_port(int server_output)
{
    char line[100] = "";
    ssize_t count = read(server_output, line, sizeof line - 1);
    close(server_output);

    bool is_listening = count > 0 && strncmp(line, LISTENING, strlen(LISTENING)) == 0;
    require(is_listening, "the server said '%s'", line);
    return (int)strtol(line + strlen(LISTENING), NULL, 10);
}

pid_t live_start(const char *arguments)
{
    const char *command = text_of("exec '%s' serve %s --listen 127.0.0.1:0", PROGRAM, arguments);
    int pipe_ends[2];
    require(pipe(pipe_ends) == 0, "no pipe");

    server.process = fork();
    if (server.process == 0)
        exec_server(command, pipe_ends[1]);

    close(pipe_ends[1]);
    server.port = read_port(pipe_ends[0]);
    return server.process;
}

const char *live_url(void)
{
    return text_of("http://127.0.0.1:%d", server.port);
}

// Returns the server's wait status, or 0 if none runs.
static int end_with(int signal)
{
    int status = 0;
    if (server.process > 0) {
        kill(server.process, signal);
        waitpid(server.process, &status, 0);
    }
    server.process = 0;
    return status;
}

void live_stop(void)
{
    assert_int_equal(end_with(SIGTERM), 0);
}

// The signal 0 is not sent.
void live_await_exit(int status)
{
    assert_int_equal(end_with(0), W_EXITCODE(status, 0));
}

void live_kill(void)
{
    end_with(SIGKILL);
}

int live_leave(void **state)
{
    // A sanitizer's findings show in the status of a clean end.
    int server_status = end_with(SIGTERM);
    int sandbox_status = sandbox_leave(state);
    return server_status != 0 || sandbox_status != 0;
}

int live_connect(void)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval timeout = {.tv_sec = READ_TIMEOUT_SECONDS};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);

    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(server.port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    require(connect(client, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    return client;
}

void live_send(int socket, const char *text)
{
    assert_int_equal(send(socket, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static const char *read_until_closed(int socket)
{
    char *received = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&received, &size);
    ssize_t count;
    do {
        char bytes[64 * 1024];
        count = read(socket, bytes, sizeof bytes);
        if (count > 0)
            fwrite(bytes, 1, count, file);
    } while (count > 0);
    fclose(file);
    close(socket);

    const char *text = text_of("%s", received);
    free(received);
    require(count == 0, "the connection failed, or the server is silent");
    return text;
}

struct reply live_receive(int socket)
{
    const char *text = read_until_closed(socket);
    const char *headers_end = strstr(text, "\r\n\r\n");
    if (!headers_end)
        return (struct reply){.status = 0, .headers = text, .body = ""};

    return (struct reply){
        .status = (int)strtol(text + strlen("HTTP/1.1"), NULL, 10),
        .headers = text_of("%.*s\r\n", (int)(headers_end - text), text),
        .body = headers_end + strlen("\r\n\r\n"),
    };
}

// With HTTP/1.0 the server closes after its answer, and sends no chunks.
const char *request_of(const char *target, const char *headers, const char *body)
{
    return text_of("%s HTTP/1.0\r\n"
                   "%s"
                   "Content-Length: %zu\r\n"
                   "\r\n"
                   "%s",
                   target, headers, strlen(body), body);
}

struct reply live_call(const char *target, const char *headers, const char *body)
{
    int socket = live_connect();
    live_send(socket, request_of(target, headers, body));
    return live_receive(socket);
}

const char *live_expect(int status, const char *target, const char *body)
{
    struct reply reply = live_call(target, "", body);
    require(reply.status == status, "%s %.200s gave %d, not %d: %s", target, body, reply.status,
            status, reply.body);
    return reply.body;
}

json_t *live_get(const char *path)
{
    return parsed(live_expect(200, text_of("GET %s", path), ""));
}

json_t *live_record(const char *id)
{
    return live_get(text_of("/api/jobs/%s", id));
}

void live_submit(const char *id, const char *seconds, const char *fields)
{
    // The fields travel as JSON inside a JSON string, so their quotes are escaped.
    if (strchr(fields, '\''))
        fields = replaced(fields, "'", "\\\"");

    const char *body = text_of("{\"submission_id\": \"%s\", "
                               "\"entrypoint\": \"sleep %s\", "
                               "\"metadata\": {\"headroom.job\": \"%s\"}}",
                               id, seconds, fields);
    live_expect(200, "POST /api/jobs/", body);
}

json_t *live_await(const char *id, const char *status)
{
    for (int polls = 0; polls < MAX_POLLS; polls++) {
        json_t *record = live_record(id);
        if (strcmp(json_text(record, "status"), status) == 0)
            return record;
        usleep(POLL_MICROSECONDS);
    }
    give_up("%s never became %s", id, status);
}

void live_await_reply(int status, const char *target)
{
    for (int polls = 0; polls < MAX_POLLS; polls++) {
        if (live_call(target, "", "").status == status)
            return;
        usleep(POLL_MICROSECONDS);
    }
    give_up("%s never gave %d", target, status);
}

const char *live_statuses(const char *query)
{
    const json_t *records = live_get(text_of("/api/jobs/%s", query));
    require(json_is_array(records), "the list is not an array");

    const char *text = "";
    for (size_t index = 0; index < json_array_size(records); index++) {
        const json_t *record = json_array_get(records, index);
        const char *separator = index > 0 ? " " : "";
        text = text_of("%s%s%s:%s", text, separator, json_text(record, "submission_id"),
                       json_text(record, "status"));
    }
    return text;
}
