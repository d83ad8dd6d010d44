// Calls a function in a copy of this process, and brings back its answer. Whatever else it changes
// is lost, so it can try something out on any state, however large, at the cost of only the pages
// that it touches. No other thread may be running when the copy is made.
#pragma once

#include <sys/types.h>

#include "base/util/error.h"

// It fills in the answer, which is zeroed at first.
typedef void copy_function(void *context, void *answer);

// A call that is under way, beside this process.
struct process_copy {
    pid_t id;
    void *answer; // NULL if it could not be begun
    int failure;  // why not, as an errno
    size_t size;
};

// Each call that is begun must be finished. A failure to begin is reported then.
struct process_copy process_copy_begin(copy_function *function, void *context, size_t size);

// Waits for the call to end, and fills in `answer`.
bool process_copy_finish(struct process_copy *copy, void *answer, struct error *error);

// Both of the above.
bool process_copy_call(copy_function *function, void *context, void *answer, size_t size,
                       struct error *error);
