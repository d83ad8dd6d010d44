// Does numbered, independent tasks on several threads.
#pragma once

#include "base/util/error.h"

enum { MAX_THREADS = 1024 };

// Does one task. It is called from several threads at once.
typedef bool task_function(void *context, size_t task, struct error *error);

// The number of cores that this process may use.
size_t workers_available(void);

// Does the tasks from 0 to task_count - 1, and waits for them. They begin in order, and none begins
// after a failure. The error is that of the lowest task that failed, so it does not depend on the
// number of threads.
bool workers_run(size_t thread_count, size_t task_count, task_function *function, void *context,
                 struct error *error);
