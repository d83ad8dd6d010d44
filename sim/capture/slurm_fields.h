// The fields that a capture keeps of each of Slurm's exports.
#pragma once

#include "sim/capture/records.h"

extern const struct kept_field SLURM_SETTING_FIELDS[];
extern const struct kept_field SLURM_PARTITION_FIELDS[];
extern const struct kept_field SLURM_TOPOLOGY_FIELDS[];
extern const struct kept_field SLURM_LICENCE_FIELDS[];
extern const struct kept_field SLURM_RESERVATION_FIELDS[];
extern const struct kept_field SLURM_NODE_FIELDS[];
extern const struct kept_field SLURM_JOB_FIELDS[];
extern const struct kept_field SLURM_JOB_ID_FIELDS[];
extern const struct kept_field SLURM_SHARE_FIELDS[];
extern const struct kept_field SLURM_QOS_FIELDS[];
extern const struct kept_field SLURM_ASSOCIATION_FIELDS[];
extern const struct kept_field SLURM_USER_FIELDS[];
extern const struct kept_field SLURM_DATABASE_FIELDS[];
extern const struct kept_field SLURM_EVENT_FIELDS[];
extern const struct kept_field SLURM_PAST_RESERVATION_FIELDS[];
extern const struct kept_field SLURM_HISTORY_FIELDS[];
