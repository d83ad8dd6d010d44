add_layer(head FOLDERS state http
          LINKS workloads PkgConfig::HTTP PkgConfig::NETTLE PkgConfig::SQLITE wslay)
