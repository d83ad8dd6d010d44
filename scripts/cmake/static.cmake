# How the program is linked with HEADROOM_STATIC.

# A library that is given by its name, and not by its path, is taken from its archive under -static.
foreach(library GSL JANSSON YAJL YAML ZLIB LUA)
    list(TRANSFORM ${library}_STATIC_LDFLAGS REPLACE "^-lyajl$" "-lyajl_s" OUTPUT_VARIABLE flags)
    set_target_properties(PkgConfig::${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${flags}")
endforeach()
get_filename_component(csv_folder "${csv_LIBRARY}" DIRECTORY)
set_target_properties(csv PROPERTIES INTERFACE_LINK_LIBRARIES "-L${csv_folder};-lcsv")

function(link_statically target)
    # The linker warns of each function for which a static glibc loads the machine's own libraries.
    target_link_options(${target} PRIVATE -static LINKER:--fatal-warnings)

    # base/io/static_libc.h says why these are replaced.
    foreach(name iconv_open iconv iconv_close getpwuid getgrgid)
        target_link_options(${target} PRIVATE LINKER:--undefined=static_${name},--defsym=${name}=static_${name})
    endforeach()
endfunction()
