// Reads a scenario's `cluster`, and puts what the reader made of it into words, for a test to
// search or compare. It needs a sandbox, which owns the texts. A cluster that is refused fails the
// test.
#pragma once

#include "tests/support/sandbox.h"

// `yaml` is the value of `cluster`. There is a line for each node, switch, partition and
// reservation, and for each group of settings. Times are in seconds.
const char *cluster_text(const char *yaml);

// Returns the names of the nodes' racks in order, as in "s1 s1 s2 -". The last node is in none.
const char *cluster_racks(const char *yaml);

const char *cluster_checksum(const char *yaml);

// Returns what `headroom show` prints on its standard error for this cluster, which is a path. It
// must exit with `status`.
const char *cluster_messages(int status, const char *path);
