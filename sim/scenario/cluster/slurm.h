// The parts of the reader of slurm.conf.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"
#include "sim/scenario/cluster/conf.h"

// What gres.conf says of a node: some of its lines, as a chain from the last. 0 is none.
struct gres_link {
    uint32_t previous, line;
};

struct slurm_node {
    const char *name;
    uint32_t line; // in `node_lines`
    uint32_t gres;
    const char *partitions; // names joined by '|'
    bool is_in_open_partition;
    bool is_down; // by its State, or by DownNodes
};

struct slurm_reader {
    const struct cluster_source *source;
    struct warnings *warnings;
    struct conf conf, gres_conf;
    struct conf_line settings; // all that is not of a node or a partition
    ARRAY(struct conf_line) node_lines;
    ARRAY(struct slurm_node) nodes; // numbered as in `names`
    struct intern names, texts;
    struct intern gres_links;
};

// In slurm_nodes.c: all of a pool but its name, partitions and generic resources.
bool slurm_read_hardware(const struct slurm_reader *reader, struct conf_line line,
                         struct pool *pool, struct error *error);

// In slurm_gres.c. The first reads gres.conf, if there is one, and sets each node's `gres`.
bool slurm_read_gres_conf(struct slurm_reader *reader, struct error *error);
bool slurm_read_gres(const struct slurm_reader *reader, const struct slurm_node *node,
                     struct pool *pool, struct error *error);

// In slurm_partitions.c. The first marks the nodes of a list of hosts and node sets, or of ALL. The
// second sets each node's partitions.
bool slurm_mark_nodes(const struct slurm_reader *reader, const struct conf_word *list, bool *marks,
                      struct error *error);
bool slurm_read_partitions(struct slurm_reader *reader, struct error *error);

// In slurm_settings.c.
bool slurm_read_settings(const struct slurm_reader *reader, struct error *error);

// Names each of these keys that the line has with a value that means something, once in all.
void slurm_warn_of(const struct slurm_reader *reader, struct conf_line line, struct names keys);

// In slurm_keys.c. A record is a line of nodes, a partition or the like, and not of settings.
bool slurm_is_record(struct conf_line line);
bool slurm_check_keys(const struct slurm_reader *reader, struct conf_line line,
                      struct error *error);
bool slurm_check_gres_keys(const struct slurm_reader *reader, struct conf_line line,
                           struct error *error);

// In slurm_pools.c. It makes the cluster of the nodes that Slurm would use.
bool slurm_make_pools(struct slurm_reader *reader, struct error *error);

// Joined by commas; or NULL.
static inline const char *slurm_features(struct conf_line line)
{
    return conf_text(line, "Features", conf_text(line, "Feature", NULL));
}
