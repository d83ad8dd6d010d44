#include "base/io/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/bytes.h"

enum { READ_END, WRITE_END };
enum { CLOSED = -1, READ_SIZE = 1 << 14 };

// The child would inherit the signals that this process blocks, and its ignoring of SIGPIPE.
static void use_default_signals(posix_spawnattr_t *attributes)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    posix_spawnattr_setsigmask(attributes, &blocked);

    sigset_t reset;
    sigemptyset(&reset);
    sigaddset(&reset, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &reset);

    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

// Starts the program, with the descriptors `out` and `err` as its standard output and error.
static bool spawn(const char *const *arguments, const char *folder, int out, int err, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    use_default_signals(&attributes);

    int failure =
        posix_spawnp(pid, arguments[0], &actions, &attributes, (char *const *)arguments, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure == 0;
}

// Reads from a pipe if poll has found it ready, and closes it at its end.
static void read_if_ready(struct pollfd *stream, byte_array *text)
{
    if (!stream->revents)
        return;

    char bytes[READ_SIZE];
    ssize_t count = read(stream->fd, bytes, sizeof bytes);
    if (count > 0) {
        bytes_append(text, bytes, (size_t)count);
    } else if (count == 0 || errno != EINTR) {
        close(stream->fd);
        stream->fd = CLOSED;
    }
}

// Reads both pipes as they fill, so that the child never blocks on one, and closes them.
static void collect_output(struct child *child, int out_pipe, int err_pipe)
{
    enum { OUT, ERR };
    struct pollfd streams[] = {
        [OUT] = {.fd = out_pipe, .events = POLLIN},
        [ERR] = {.fd = err_pipe, .events = POLLIN},
    };
    byte_array out = {0};
    byte_array err = {0};
    while (streams[OUT].fd != CLOSED || streams[ERR].fd != CLOSED) {
        if (poll(streams, LENGTH(streams), -1) < 0)
            continue;
        read_if_ready(&streams[OUT], &out);
        read_if_ready(&streams[ERR], &err);
    }

    while (err.count > 0 && array_last(&err) == '\n')
        err.count--;

    // Appending nothing makes each a terminated string.
    bytes_put(&out, "");
    bytes_put(&err, "");
    child->out = out.items;
    child->err = err.items;
}

static bool wait_for_success(pid_t pid)
{
    int status;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return false;
    return status == 0;
}

struct child child_run(const char *const *arguments, const char *folder)
{
    struct child child = {0};
    pid_t pid = 0;
    int out[] = {CLOSED, CLOSED};
    int err[] = {CLOSED, CLOSED};
    if (pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0)
        child.started = spawn(arguments, folder, out[WRITE_END], err[WRITE_END], &pid);

    // A pipe ends only when every copy of its write end is closed.
    close(out[WRITE_END]);
    close(err[WRITE_END]);
    collect_output(&child, out[READ_END], err[READ_END]);

    if (child.started)
        child.succeeded = wait_for_success(pid);
    return child;
}

void child_free(struct child *child)
{
    free(child->out);
    free(child->err);
}

bool child_call(child_function *function, void *context, void *answer, size_t size,
                struct error *error)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail_environment(error, "cannot share memory with a child: %s", strerror(errno));

    pid_t copy = fork();
    if (copy == 0) {
        function(context, shared);
        _exit(0);
    }

    int status = 1;
    bool has_ended = copy > 0 && TEMP_FAILURE_RETRY(waitpid(copy, &status, 0)) == copy;
    const char *cause = has_ended ? "it was killed" : strerror(errno);
    memcpy(answer, shared, size);
    munmap(shared, size);

    if (!has_ended || status != 0)
        return fail_environment(error, "a copy of this process failed: %s", cause);
    return true;
}
