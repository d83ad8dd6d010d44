#include "base/io/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/bytes.h"
#include "base/util/clock.h"
#include "base/util/numbers.h"

enum { READ_END, WRITE_END };
enum { CLOSED = -1, READ_SIZE = 1 << 14 };

// The exit status by which a shell says so.
enum { COMMAND_NOT_FOUND = 127 };

// A child that has closed its output is about to end, and is looked at so often until it has.
#define END_POLL_INTERVAL (SECOND / 1000)

// A killed child may be stuck in the kernel, as on a file server that is gone.
#define PATIENCE_AFTER_KILL SECOND

// The process group of the command that has a timeout; or 0. A signal handler reads it.
static _Atomic pid_t running_group;

struct launch {
    const char *const *arguments;
    const char *const *environment;
    int input;         // the descriptor of its standard input; or CLOSED for none
    int64_t deadline;  // on the monotonic clock; or NEVER
    size_t max_output; // or 0
};

// The child would inherit the signals that this process blocks, and its ignoring of SIGPIPE.
static void set_attributes(posix_spawnattr_t *attributes, bool has_own_group)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    posix_spawnattr_setsigmask(attributes, &blocked);

    sigset_t reset;
    sigemptyset(&reset);
    sigaddset(&reset, SIGPIPE);
    posix_spawnattr_setsigdefault(attributes, &reset);

    short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    if (has_own_group)
        flags |= POSIX_SPAWN_SETPGROUP;
    posix_spawnattr_setflags(attributes, flags);
}

// Starts the program, with the descriptors `out` and `err` as its standard output and error.
static bool spawn(const struct launch *launch, int out, int err, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (launch->input == CLOSED)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, launch->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);

    bool has_own_group = launch->deadline != NEVER;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    set_attributes(&attributes, has_own_group);

    // A signal must wait until its handler can know of the new group.
    sigset_t all_signals;
    sigset_t previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &previous_mask);
    int failure =
        posix_spawnp(pid, launch->arguments[0], &actions, &attributes,
                     (char *const *)launch->arguments, (char *const *)launch->environment);
    if (failure == 0 && has_own_group)
        running_group = *pid;
    pthread_sigmask(SIG_SETMASK, &previous_mask, NULL);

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

// As poll takes it: -1 for no deadline, and 0 once it has passed.
static int milliseconds_until(int64_t deadline)
{
    if (deadline == NEVER)
        return -1;

    int64_t left = max_i64(deadline - clock_now(CLOCK_MONOTONIC), 0);
    return (int)min_i64(left / (SECOND / 1000), INT_MAX);
}

// Reads both pipes as they fill, so that the child never blocks on one, and closes them.
static void collect_output(struct child *child, int out_pipe, int err_pipe,
                           const struct launch *launch)
{
    enum { OUT, ERR };
    struct pollfd streams[] = {
        [OUT] = {.fd = out_pipe, .events = POLLIN},
        [ERR] = {.fd = err_pipe, .events = POLLIN},
    };
    byte_array out = {0};
    byte_array err = {0};
    while (streams[OUT].fd != CLOSED || streams[ERR].fd != CLOSED) {
        int patience = milliseconds_until(launch->deadline);
        child->timed_out = patience == 0;
        child->overflowed = launch->max_output > 0 && out.count + err.count > launch->max_output;
        if (child->timed_out || child->overflowed) {
            close(streams[OUT].fd);
            close(streams[ERR].fd);
            break;
        }

        if (poll(streams, LENGTH(streams), patience) <= 0)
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
    child->out_size = out.count;
    child->err = err.items;
}

// Returns whether the child ended by the deadline. `status` is left alone if it is not known.
static bool wait_until(pid_t pid, int64_t deadline, int *status)
{
    int options = deadline == NEVER ? 0 : WNOHANG;
    while (TEMP_FAILURE_RETRY(waitpid(pid, status, options)) == 0) {
        if (milliseconds_until(deadline) == 0)
            return false;
        usleep(END_POLL_INTERVAL);
    }
    return true;
}

static void wait_for_end(struct child *child, pid_t pid, int64_t deadline)
{
    int status = 1;
    bool was_cut_off = child->timed_out || child->overflowed;
    if (!was_cut_off && wait_until(pid, deadline, &status)) {
        child->succeeded = status == 0;
        child->exit_status = WEXITSTATUS(status);
    } else {
        child->timed_out = !child->overflowed;
        child_kill_running();
        wait_until(pid, clock_now(CLOCK_MONOTONIC) + PATIENCE_AFTER_KILL, &status);
    }
    running_group = 0;
}

static struct child run(const struct launch *launch)
{
    struct child child = {0};
    pid_t pid = 0;
    int out[] = {CLOSED, CLOSED};
    int err[] = {CLOSED, CLOSED};
    if (pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0)
        child.started = spawn(launch, out[WRITE_END], err[WRITE_END], &pid);

    // A pipe ends only when every copy of its write end is closed.
    close(out[WRITE_END]);
    close(err[WRITE_END]);
    collect_output(&child, out[READ_END], err[READ_END], launch);

    if (child.started)
        wait_for_end(&child, pid, launch->deadline);
    return child;
}

struct child child_run_on(const char *const *arguments, int input)
{
    return run(&(struct launch){.arguments = arguments,
                                .environment = (const char *const *)environ,
                                .input = input,
                                .deadline = NEVER});
}

// posix_spawn can change the folder only from glibc 2.29 on, so a shell does it. The shell gets the
// words as arguments, and so does not interpret them.
static struct child run_in_folder(const char *const *arguments, const char *folder)
{
    ARRAY(const char *) words = {0};
    array_push(&words, "/bin/sh");
    array_push(&words, "-c");
    array_push(&words, "CDPATH= cd -P -- \"$0\" && exec \"$@\"");
    array_push(&words, folder);
    for (const char *const *word = arguments; *word; word++)
        array_push(&words, *word);
    array_push(&words, NULL);

    struct child child = child_run_on(words.items, CLOSED);
    if (child.exit_status == COMMAND_NOT_FOUND)
        child.started = false;
    array_free(&words);
    return child;
}

struct child child_run(const char *const *arguments, const char *folder)
{
    if (folder)
        return run_in_folder(arguments, folder);
    return child_run_on(arguments, CLOSED);
}

struct child child_run_within(const char *const *arguments, struct child_limits limits)
{
    return run(&(struct launch){.arguments = arguments,
                                .environment = limits.environment,
                                .input = CLOSED,
                                .max_output = limits.max_output,
                                .deadline = clock_now(CLOCK_MONOTONIC) + limits.timeout});
}

void child_kill_running(void)
{
    pid_t group = running_group;
    if (group > 0)
        kill(-group, SIGKILL);
}

void child_free(struct child *child)
{
    free(child->out);
    free(child->err);
}
