add_layer(files base csv PkgConfig::JANSSON PkgConfig::YAML PkgConfig::ZLIB)
