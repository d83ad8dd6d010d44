#include "cli/commands/replications.h"

#include "base/util/memory.h"
#include "sim/study/workers.h"

struct replication_tasks {
    replicate_function *replicate;
    void *context;
    json_t **figures; // by replication, so that no two threads write to the same place
};

static bool do_task(void *context, size_t index, struct error *error)
{
    struct replication_tasks *tasks = context;
    tasks->figures[index] = tasks->replicate(tasks->context, index, error);
    return tasks->figures[index] != NULL;
}

json_t *replications_collect(struct call *call, size_t count, replicate_function *replicate,
                             void *context)
{
    struct replication_tasks tasks = {
        .replicate = replicate,
        .context = context,
        .figures = memory_zeroed(count, sizeof(json_t *)),
    };
    bool succeeded = workers_run(call->options.threads, count, do_task, &tasks, &call->error);

    json_t *runs = json_array();
    for (size_t index = 0; index < count; index++)
        if (tasks.figures[index])
            json_array_append_new(runs, tasks.figures[index]);
    free(tasks.figures);

    if (!succeeded) {
        json_decref(runs);
        return NULL;
    }
    return runs;
}
