// What is fuzzed: every parser of ours, with what follows it. Each works in the current folder.
#pragma once

#include "base/util/names.h"

struct fuzz_target {
    const char *name;                             // and that of its folder in corpus/
    void (*take)(const char *bytes, size_t size); // a zero byte follows them
};

struct names fuzz_targets(void);
void fuzz_try(const char *target, const void *bytes, size_t size);

void fuzz_put_file(const char *path, const char *bytes, size_t size);

void fuzz_scenario(const char *bytes, size_t size);
void fuzz_script(const char *bytes, size_t size);
void fuzz_trace(const char *bytes, size_t size);
void fuzz_cluster(const char *bytes, size_t size);
void fuzz_site(const char *bytes, size_t size);
void fuzz_sbatch(const char *bytes, size_t size);
void fuzz_head(const char *bytes, size_t size);
