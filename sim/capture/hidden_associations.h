// Under PrivateData, sacctmgr may show a user only their own associations while sshare shows all.
// The table of associations decides which exist, so fair share would lose the rest of the tree.
#pragma once

#include "sim/capture/records.h"

// Adds a row, with no limits, for each association that only sshare has shown.
void hidden_associations_add(struct records *associations, const struct records *shares,
                             const char *cluster);
