add_layer(sim FOLDERS script scenario/site scenario/cluster scenario engine audit results explain prediction
          when capture study
          LINKS workloads metrics PkgConfig::LUA)
embed_files(sim BUILTIN_SCENARIOS "examples/*.yaml")
embed_files(sim SCRIPT_LIBRARY "sim/script/library.lua")
