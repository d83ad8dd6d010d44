// Groups shapes that differ only in memory into a job class, so that they share one queue. Traces
// have thousands of such shapes, and the cost of a pass grows with the number of queues.
//
// Two shapes are grouped only if each empty node has as many slots for one as for the other. Within
// a class, if a job does not fit, then neither does any job that asks for as much memory or more.
#pragma once

#include "scheduler/nodes/nodes.h"

// A zeroed table is empty.
struct job_classes {
    struct intern keys;                // what a class's shapes have in common, by class number
    ARRAY(struct job_class *) classes; // by number
    struct arena arena;
    bool keeps_memory_apart; // a job's memory bears on its rank, so no shapes are grouped by it
};

// Sets the shape's `job_class`, and makes that class if it is new. Classes are numbered from 0.
void job_classes_add(struct job_classes *table, struct shape *shape, const struct nodes *nodes);
void job_classes_free(struct job_classes *table);
