#include "tests/support/live.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    pid_t id;
    int port;
} server;

pid_t live_start(const char *arguments)
{
    int ends[2];
    require(pipe(ends) == 0, "no pipe");
    const char *command = text_of("exec '%s' serve %s --listen 127.0.0.1:0", PROGRAM, arguments);
    if ((server.id = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    char line[100] = "";
    bool said = read(ends[0], line, sizeof line - 1) > 0;
    close(ends[0]);
    require(said && strstr(line, "listening on http://127.0.0.1:") == line, "the server said '%s'",
            line);
    server.port = (int)strtol(strrchr(line, ':') + 1, NULL, 10);
    return server.id;
}

const char *live_url(void)
{
    return text_of("http://127.0.0.1:%d", server.port);
}

static int end_with(int signal)
{
    int status = 0;
    if (server.id > 0 && kill(server.id, signal) == 0)
        waitpid(server.id, &status, 0);
    server.id = 0;
    return status;
}

void live_stop(void)
{
    assert_int_equal(end_with(SIGTERM), 0);
}

void live_kill(void)
{
    end_with(SIGKILL);
}

int live_leave(void **state)
{
    // A sanitizer's findings show in the status of a clean end.
    int status = end_with(SIGTERM);
    return sandbox_leave(state) || status;
}

int live_connect(void)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(server.port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
               sizeof(struct timeval));
    require(connect(client, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    return client;
}

void live_send(int socket, const char *text)
{
    assert_int_equal(send(socket, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

struct reply live_receive(int socket)
{
    char *all = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&all, &size);
    char bytes[1 << 16];
    ssize_t count;
    while ((count = read(socket, bytes, sizeof bytes)) > 0)
        fwrite(bytes, 1, count, file);
    fclose(file);
    close(socket);
    char *text = (char *)text_of("%s", all);
    free(all);
    require(count == 0, "the connection failed, or the server is silent");
    char *gap = strstr(text, "\r\n\r\n");
    if (!gap)
        return (struct reply){0, text, ""};
    gap[2] = '\0';
    return (struct reply){(int)strtol(text + strlen("HTTP/1.1"), NULL, 10), text, gap + 4};
}

// With HTTP/1.0 the server closes after its answer, and sends no chunks.
const char *request_of(const char *target, const char *headers, const char *body)
{
    return text_of("%s HTTP/1.0\r\n%sContent-Length: %zu\r\n\r\n%s", target, headers, strlen(body),
                   body);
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

void live_submit(const char *id, const char *seconds, const char *fields)
{
    const char *inner = strchr(fields, '\'') ? replaced(fields, "'", "\\\"") : fields;
    live_expect(200, "POST /api/jobs/",
                text_of("{\"submission_id\": \"%s\", \"entrypoint\": \"sleep %s\", \"metadata\": "
                        "{\"headroom.job\": \"%s\"}}",
                        id, seconds, inner));
}

json_t *live_await(const char *id, const char *status)
{
    for (int tries = 0; tries < 6000; tries++, usleep(10000)) {
        json_t *record = live_get(text_of("/api/jobs/%s", id));
        if (strcmp(json_text(record, "status"), status) == 0)
            return record;
    }
    give_up("%s never became %s", id, status);
}

const char *live_statuses(const char *query)
{
    const char *text = "";
    size_t index;
    const json_t *record;
    const json_t *records = live_get(text_of("/api/jobs/%s", query));
    json_array_foreach (records, index, record)
        text = text_of("%s%s%s:%s", text, index ? " " : "", json_text(record, "submission_id"),
                       json_text(record, "status"));
    return text;
}
