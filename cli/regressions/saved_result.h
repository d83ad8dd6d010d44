// The result of `run` or of `stress`, read back from its --out folder for a comparison.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/error.h"
#include "base/util/warnings.h"

// Only results of one kind can be compared.
enum result_kind { RESULT_OF_RUN, RESULT_OF_STRESS, RESULT_OF_RAMP, RESULT_KINDS };

// "run", "stress" and "ramp".
extern const char *const RESULT_KIND_NAMES[RESULT_KINDS];

struct saved_result {
    const char *path;
    const char *name; // the end of the path that tells it from the other results
    enum result_kind kind;
    json_t *summary;
};

struct saved_results {
    struct saved_result *items;
    size_t count;
};

// Reads the folders. It fails if they cannot be compared at all, and warns of what makes the
// comparison doubtful. The results live in the arena, and must be freed even after a failure.
bool saved_results_read(struct saved_results *results, const char *const *paths, size_t count,
                        struct arena *arena, struct warnings *warnings, struct error *error);
void saved_results_free(struct saved_results *results);

// A figure by its dotted name, with true and false as 1 and 0. It is NAN if it was not measured.
double saved_result_figure(const struct saved_result *result, const char *name);
