// How full each node was, read from a result's files. It samples evenly spaced instants, and of a
// large cluster evenly spaced nodes. Means would mislead: a node that is full half the time would
// appear half full, which is just what fragmentation looks like.
#pragma once

#include "base/util/intern.h"
#include "cli/report/plot.h"

enum { MAX_ROWS = 48, INSTANTS = 200 };

// Why a node was not open to every job. The plot's script knows these by their numbers.
enum closure {
    CLOSURE_NONE,
    CLOSURE_RESERVED,
    CLOSURE_DRAINING,
    CLOSURE_DOWN,
    CLOSURE_BOOTING,
    CLOSURE_ABSENT,
    CLOSURES
};

struct node_map {
    bool counts_gpus; // or else CPUs
    double span;      // in seconds

    bool scales;
    struct intern launched; // the names of the nodes that had an instance

    struct intern nodes;      // the names of those that have the resource, and were ever there
    ARRAY(double) capacities; // by node
    uint32_t *row_of_node;    // NO_INDEX for a node that is not shown

    size_t row_count;
    size_t node_of_row[MAX_ROWS];

    // By how much the fraction in use differs from that at the instant before. An allocation thus
    // costs two updates, however long it lasts.
    double changes[MAX_ROWS][INSTANTS + 1];

    bool is_closed[MAX_ROWS][INSTANTS][CLOSURES];
};

// Fills in a map that is zeroed but for `counts_gpus` and `span`. The caller frees it, even after a
// failure.
bool node_samples_read(struct gallery *gallery, struct node_map *map, struct error *error);
void node_samples_free(struct node_map *map);
