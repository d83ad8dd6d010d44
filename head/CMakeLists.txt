add_layer(head FOLDERS state http LINKS workloads PkgConfig::NETTLE PkgConfig::SQLITE wslay)
target_include_directories(head SYSTEM PRIVATE ${HTTP_INCLUDE_DIRS})
