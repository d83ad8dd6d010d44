add_layer(head workloads PkgConfig::HTTP PkgConfig::NETTLE PkgConfig::SQLITE wslay)
