add_layer(files base csv PkgConfig::YAML PkgConfig::ZLIB)
