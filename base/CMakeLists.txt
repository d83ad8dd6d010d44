# libheadroom links only `util`, so that it needs no other library and stays under the MIT licence.
add_layer(util FOLDERS util LINKS m)
add_layer(io FOLDERS io LINKS util csv PkgConfig::JANSSON PkgConfig::YAJL PkgConfig::YAML PkgConfig::ZLIB
          Threads::Threads $<TARGET_NAME_IF_EXISTS:iconv>)
add_layer(metrics FOLDERS metrics LINKS io PkgConfig::GSL)
