add_layer(sim FOLDERS scenario/site scenario/cluster scenario engine audit results explain prediction
          when capture study
          LINKS workloads metrics)
embed_files(sim BUILTIN_SCENARIOS "examples/*.yaml")
