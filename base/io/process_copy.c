#include "base/io/process_copy.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct process_copy process_copy_begin(copy_function *function, void *context, size_t size)
{
    struct process_copy copy = {.size = size};
    copy.answer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (copy.answer == MAP_FAILED)
        return (struct process_copy){.failure = errno};

    copy.id = fork();
    if (copy.id == 0) {
        // Nobody would read the answer of a copy that outlived this process.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        function(context, copy.answer);
        _exit(0);
    }

    if (copy.id < 0) {
        copy.failure = errno;
        munmap(copy.answer, size);
        copy.answer = NULL;
    }
    return copy;
}

bool process_copy_finish(struct process_copy *copy, void *answer, struct error *error)
{
    if (!copy->answer)
        return fail_environment(error, "cannot make a copy of this process: %s",
                                strerror(copy->failure));

    int status = 1;
    bool has_ended = TEMP_FAILURE_RETRY(waitpid(copy->id, &status, 0)) == copy->id;
    const char *cause = has_ended ? "it was killed" : strerror(errno);
    memcpy(answer, copy->answer, copy->size);
    munmap(copy->answer, copy->size);

    if (!has_ended || status != 0)
        return fail_environment(error, "a copy of this process failed: %s", cause);
    return true;
}

bool process_copy_call(copy_function *function, void *context, void *answer, size_t size,
                       struct error *error)
{
    struct process_copy copy = process_copy_begin(function, context, size);
    return process_copy_finish(&copy, answer, error);
}
