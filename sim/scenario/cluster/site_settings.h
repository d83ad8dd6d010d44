// A site's settings on other nodes than its own, as the key `site` of a scenario asks for.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"

// Makes the folder at the path `site` that of the config, whose cluster has been read. Unless that
// cluster has a slurm.conf of its own, it gets what the site's says of priority, backfill,
// preemption, enforcement and licences. A warning names what is lost with the site's nodes.
bool site_settings_read(struct cluster_config *config, const struct doc *site,
                        struct file_cache *files, struct arena *arena, struct error *error);
