add_layer(head FOLDERS state http
          LINKS workloads PkgConfig::MICROHTTPD PkgConfig::NETTLE PkgConfig::SQLITE wslay)
