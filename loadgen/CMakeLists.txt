add_layer(loadgen FOLDERS http targets tracking run
          LINKS workloads metrics PkgConfig::CURL PkgConfig::NETTLE Threads::Threads)
