add_layer(loadgen FOLDERS http targets tracking run LINKS sim PkgConfig::CURL)
