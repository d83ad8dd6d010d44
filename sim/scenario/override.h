// Overrides one dotted key of a scenario's tree, as `--set cluster.a100.nodes=4` does.
#pragma once

#include "base/io/doc.h"

// One --set, or an option that is short for one.
struct override {
    const char *key;    // a dotted path, such as cluster.a100.nodes
    const char *value;  // YAML
    const char *option; // as the user wrote it, for errors
};

// Whether `key` lies inside `parent`, so that overriding `parent` replaces what was set at `key`.
bool override_key_is_under(const char *key, const char *parent);

// Replaces `*root` by a copy in `arena` in which `key` has the value in `yaml`. The value `null`
// removes the key. `origin` names the option, which is blamed for whatever is wrong with the value,
// here or when the scenario is read. The copy borrows the texts. If a site's folder is replaced as
// the cluster by anything but another, it becomes the scenario's `site`.
bool override_apply(const struct doc **root, const char *key, const char *yaml,
                    struct origin origin, struct arena *arena, struct error *error);

// Applies each change of an option, which maps dotted keys to values, as override_apply does and in
// the order written. The copy borrows from the option.
bool override_apply_option(const struct doc **root, const struct doc *option, struct arena *arena,
                           struct error *error);
