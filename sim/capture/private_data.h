// Works out what Slurm's PrivateData kept from the user who made a capture. The commands then
// print only that user's part, and do not say so.
#pragma once

#include "sim/capture/capture.h"

// Fills in the capture's `is_private`, and its note's `hidden`.
void private_data_assess(struct capture *capture);
