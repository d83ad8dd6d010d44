// What the files of the slurm.conf reader share. slurm_conf.c runs their steps in order.
// What `scontrol show` prints is first put into the form of slurm.conf, by the scontrol_ files.
//
// A line that begins with NodeName, PartitionName or the like is a "record". The pairs of all other
// lines are "settings" of the whole cluster.
#pragma once

#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/cluster/conf_parser.h"

// How Slurm's power saving treats a node. Zeroed for one that is always up.
BEGIN_COMPARED_AS_BYTES
struct node_power {
    int64_t scales; // 1 or 0
    int64_t idle;   // these two are as in struct autoscale
    int64_t boot;
};
END_COMPARED_AS_BYTES

struct slurm_node {
    const char *name;
    uint32_t line;          // its NodeName line, in the reader's `node_lines`
    uint32_t gres_lines;    // the last link of its list in `gres_links`; NO_INDEX for none
    const char *partitions; // names joined by '|'; interned, unless it is empty
    const char
        *bound_gres; // its Gres as scontrol prints it, if that has sockets; interned; or NULL
    uint32_t leaf;   // its switch, or NO_INDEX
    struct node_power power;
    bool is_in_open_partition;
    bool is_down; // by its State, or by a DownNodes line
};

// The lines of gres.conf that apply to a node are a list, which is linked from its last line to its
// first. The links are interned, so nodes with equal lists have equal numbers for them.
BEGIN_COMPARED_AS_BYTES
struct gres_link {
    uint32_t previous; // a link, or NO_INDEX
    uint32_t line;     // of gres.conf
};
END_COMPARED_AS_BYTES

// All that the files say of a node, but for its name. Nodes for which this is equal form one part
// of a pool. The part is made from this alone, so whatever is to reach it is also compared. The
// texts are interned, so equal ones have equal pointers.
BEGIN_COMPARED_AS_BYTES
struct slurm_node_spec {
    // These are from the NodeName line.
    int64_t cpus;
    int64_t memory;
    int64_t weight;
    const char *features;     // joined by '|'; NULL if the line has no Features
    const char *gres;         // the value of Gres
    int32_t sockets;          // 0 unless the files bind any GPU to sockets
    int32_t cores_per_socket; // likewise
    int32_t threads;

    // These are from other lines. They are as in struct slurm_node.
    uint32_t gres_lines;
    const char *partitions;
    const char *bound_gres;
    struct node_power power;
};
END_COMPARED_AS_BYTES

struct slurm_reader {
    const struct cluster_source *source;
    struct slurm_config *slurm; // the source's, to be filled in
    struct warnings *warnings;  // the source's

    struct conf_file conf;
    struct conf_line settings;          // of all lines that are not records
    ARRAY(struct conf_line) node_lines; // each with the pairs of NodeName=DEFAULT merged in

    ARRAY(struct conf_line) partition_lines; // likewise, with those of PartitionName=DEFAULT

    // These two are numbered alike, until slurm_make_pools sorts the nodes.
    ARRAY(struct slurm_node) nodes;
    struct intern node_names;

    struct conf_file gres_conf;
    struct intern gres_links;
    struct conf_file topology;
    struct conf_line printed_settings; // by `scontrol show config`
    struct conf_file printed_nodes;    // by `scontrol show node`
    struct intern texts;

    bool has_slurm_conf;
    bool has_settings;      // from slurm.conf, or from `scontrol show config`
    bool has_printed_nodes; // the NodeName lines are made from `printed_nodes`
    bool binds_gpus;        // some file gives some GPU its sockets
};

// The GPUs of one line of gres.conf.
struct listed_gpus {
    const char *type; // or NULL
    int64_t count;
    const struct conf_pair *cores; // or NULL
};

// The first few of many names, for a warning. A zeroed one has none.
struct name_sample {
    const char *text;
    size_t count; // of all
};

// Returns the features of a NodeName line, joined by commas; or NULL. Slurm takes both spellings.
static inline const char *slurm_line_features(struct conf_line line)
{
    return conf_text(line, "Features", conf_text(line, "Feature", NULL));
}

// Whether this is the line whose pairs are the defaults of later records of its kind.
static inline bool slurm_is_default_record(struct conf_line line)
{
    return strcasecmp(line.pairs[0].value, "DEFAULT") == 0;
}

// slurm_conf.c

// Returns the path of the file with this name beside slurm.conf, or NULL.
const char *slurm_file_beside(const struct slurm_reader *reader, const char *name);

// Returns the path of the folder's file of this kind, or else as slurm_file_beside does.
const char *slurm_find_file(const struct slurm_reader *reader, enum export_kind kind,
                            const char *name);

void name_sample_add(struct name_sample *sample, const char *name, struct arena *arena);

// scontrol_settings.c

// Reads the output of `scontrol show config` as the reader's `printed_settings`.
bool scontrol_read_settings(struct slurm_reader *reader, const char *path, struct error *error);

// Returns slurm.conf's settings, with the printed ones for the keys that it lacks and whose
// defaults differ between releases.
struct conf_line scontrol_add_release_defaults(const struct slurm_reader *reader,
                                               struct conf_line settings);

// Whether this is how scontrol prints a key that slurm.conf leaves out.
bool scontrol_is_unset(const struct conf_pair *pair);

// Returns the line with the items of its JobDefaults, such as DefCpuPerGPU=4, as pairs of its own.
struct conf_line scontrol_unpack_job_defaults(struct conf_line line, struct arena *arena);

// scontrol_lines.c

// Adds a NodeName line for each of `printed_nodes`, which were read from `path`.
bool scontrol_add_nodes(struct slurm_reader *reader, const char *path, struct error *error);

// Adds a PartitionName line for each record in the output of `scontrol show partition`.
bool scontrol_add_partitions(struct slurm_reader *reader, const char *path, struct error *error);

// Adds a PartitionName line for each partition that `printed_nodes` name.
void scontrol_add_named_partitions(struct slurm_reader *reader);

// Sets each node's `bound_gres` from `printed_nodes`, and warns of what else they say.
void scontrol_note_nodes(struct slurm_reader *reader, const char *path);

// slurm_key_check.c

// Whether the line is a record, and not a line of settings.
bool slurm_is_record(struct conf_line line);

// Fails at a key of a slurm.conf line that is misspelt or misplaced, and warns of an unknown one.
bool slurm_check_keys(const struct slurm_reader *reader, struct conf_line line,
                      struct error *error);

// These do the same for a line of gres.conf, and of topology.conf.
bool slurm_check_gres_keys(const struct slurm_reader *reader, struct conf_line line,
                           struct error *error);
bool slurm_check_topology_keys(const struct slurm_reader *reader, struct conf_line line,
                               struct error *error);

// slurm_settings.c

// Reads the settings of the whole cluster into the config.
bool slurm_read_settings(struct slurm_reader *reader, struct error *error);

// Warns of each of these keys that the line turns on, as Headroom does not model them.
void slurm_warn_unmodelled(const struct slurm_reader *reader, struct conf_line line,
                           struct names keys);

// Warns of an item of the list under `key` that may belong to a newer Slurm.
void slurm_warn_unknown_item(const struct slurm_reader *reader, const struct conf_pair *item,
                             const char *key);

// slurm_priorities.c

bool slurm_read_priorities(const struct slurm_reader *reader, struct error *error);

// Whether PriorityFlags has this one.
bool slurm_has_priority_flag(const struct slurm_reader *reader, const char *flag);

// Whether a factor is left unscaled, by its own NO_NORMAL flag or by the one for all factors.
bool slurm_factor_is_raw(const struct slurm_reader *reader, const char *flag);

// slurm_preemption.c

bool slurm_read_preemption(const struct slurm_reader *reader, struct error *error);

// Reads a partition's PreemptMode and GraceTime.
bool slurm_read_victim_terms(const struct slurm_reader *reader, struct conf_line line,
                             struct victim_terms *terms, struct error *error);

// slurm_accounting.c

// Reads what is accounted and enforced, and the licences.
bool slurm_read_accounting(struct slurm_reader *reader, struct error *error);

// Reads a list such as CPU=1.0,Mem=0.25G,GRES/gpu=8. It is empty if the line lacks the key.
bool slurm_read_tres_weights(const struct slurm_reader *reader, struct conf_line line,
                             const char *key, struct tres_weights *weights, struct error *error);

// Reads the accounts and the QOS that a partition allows or denies.
void slurm_read_access(struct conf_line line, struct partition *partition, struct arena *arena);

// Reads a partition's QOS, its billing, and how its jobs are preempted.
bool slurm_read_partition_terms(const struct slurm_reader *reader, struct conf_line line,
                                struct partition_terms *terms, struct error *error);

// slurm_gres_conf.c

// Reads the gres.conf beside slurm.conf, if there is one, and sets each node's `gres_lines`.
bool slurm_read_gres_conf(struct slurm_reader *reader, struct error *error);

// slurm_partitions.c

// Sets `marks[node]` for each node in a list of hosts and node sets, or in ALL. `list` may be NULL.
bool slurm_mark_nodes(const struct slurm_reader *reader, const struct conf_pair *list, bool *marks,
                      struct error *error);

// The same, but names that no line defines are passed over, with a warning.
bool slurm_mark_known_nodes(const struct slurm_reader *reader, const struct conf_pair *list,
                            bool *marks, struct error *error);

// Reads the partitions into the config, and sets each node's `partitions`.
bool slurm_read_partitions(struct slurm_reader *reader, struct error *error);

// slurm_power.c

// Sets each node's `power`. The partitions must have been read.
bool slurm_read_power_saving(struct slurm_reader *reader, struct error *error);

// slurm_hardware.c

// Fills in the members of a spec that a NodeName line gives, and zeroes the others.
bool slurm_read_hardware(struct slurm_reader *reader, struct conf_line line,
                         struct slurm_node_spec *spec, struct error *error);

// slurm_gres.c

// Gives a pool the GPUs and other generic resources of its spec. Messages name `first_node`.
bool slurm_read_gres(const struct slurm_reader *reader, const struct slurm_node_spec *spec,
                     const struct slurm_node *first_node, struct pool *pool, struct error *error);

// slurm_sockets.c

// Sets the sockets of a pool that has its GPUs. `lines` are those of gres.conf for its nodes.
bool slurm_bind_gpus(const struct slurm_reader *reader, const struct slurm_node_spec *spec,
                     const struct listed_gpus *lines, size_t line_count, const char *node,
                     struct pool *pool, struct error *error);

// slurm_topology.c

// Reads the cluster's switches, if TopologyPlugin has any, and sets each node's `leaf`.
bool slurm_read_topology(struct slurm_reader *slurm, struct error *error);

// slurm_pools.c

// Makes the cluster out of the nodes on which Slurm would run jobs.
bool slurm_make_pools(struct slurm_reader *reader, struct error *error);

// slurm_pool_names.c

// Names the cluster's pools, whose names must be empty. Those that get one name are one pool's
// parts.
void slurm_name_pools(const struct cluster_source *source);
