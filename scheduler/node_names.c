#include "scheduler/node_names.h"

#include <string.h>

void node_names_index(struct intern *names, const struct cluster *cluster)
{
    for (size_t node = intern_count(names); node < cluster->nodes.count; node++)
        intern_add_text(names, cluster->nodes.items[node].name);
}

uint32_t node_names_find(struct intern *names, const struct cluster *cluster, const char *name)
{
    node_names_index(names, cluster);
    return intern_find(names, name, strlen(name));
}
