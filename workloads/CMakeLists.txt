add_layer(workloads files scheduler PkgConfig::GSL Threads::Threads)
