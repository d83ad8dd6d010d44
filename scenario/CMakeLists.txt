add_layer(scenario workloads)
embed_files(scenario BUILTIN_SCENARIOS "examples/*.yaml")
