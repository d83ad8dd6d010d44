// What the writers of random cases share. Every choice takes the next number of one random
// sequence, even if it has a single option, so adding or moving a choice changes all cases from
// there on.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/util/array.h"
#include "base/util/numbers.h"
#include "tests/support/cases.h"

struct case_writer {
    FILE *file;
    uint64_t random_state;
    unsigned flavours;
    bool has_gpus;
    bool varies_memory;    // memory is drawn for each job, and not for each shape
    bool reserves_for_all; // the backfill rule is `conservative` or `whole-node`
};

static inline bool has_flavour(const struct case_writer *writer, unsigned flavour)
{
    return (writer->flavours & flavour) != 0;
}

static inline int draw_below(struct case_writer *writer, size_t bound)
{
    writer->random_state = mix64(writer->random_state);
    return (int)(writer->random_state % bound);
}

static inline bool one_in(struct case_writer *writer, size_t count)
{
    return draw_below(writer, count) == 0;
}

// Takes the number of a choice that this case does not have.
static inline void skip_choice(struct case_writer *writer)
{
    draw_below(writer, 1);
}

static inline void write_choice(struct case_writer *writer, const char *prefix,
                                const char *const *options, size_t count)
{
    const char *option = options[draw_below(writer, count)];
    if (*option)
        fprintf(writer->file, "%s%s", prefix, option);
}

// Writes the prefix and one of the options, or nothing at all if it draws "". An option is repeated
// to make it more likely.
#define CHOOSE(writer, prefix, ...)                                                                \
    do {                                                                                           \
        static const char *const options[] = {__VA_ARGS__};                                        \
        write_choice(writer, prefix, options, LENGTH(options));                                    \
    } while (0)

// cases_site.c: writes a whole case that has the flavour CASE_SITE.
void write_site_case(struct case_writer *writer, uint64_t number);

// cases_scaling.c: without the flavour CASE_SCALING these draw nothing, and write only `nodes`.
void write_pool_size(struct case_writer *writer, int nodes);
void write_autoscaler(struct case_writer *writer);
