add_layer(sim FOLDERS scenario/site scenario/cluster scenario engine audit results explain study
          LINKS workloads metrics)
embed_files(sim BUILTIN_SCENARIOS "examples/*.yaml")
