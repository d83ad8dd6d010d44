# embed_files(TARGET SYMBOL PATTERN) compiles the matching text files into TARGET, as the table
# SYMBOL of struct embedded with SYMBOL_COUNT rows. Editing one of the files rebuilds the table.
function(embed_files target symbol pattern)
    file(GLOB paths CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${pattern}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
    list(LENGTH paths count)
    set(rows "")
    foreach(path ${paths})
        get_filename_component(name "${path}" NAME_WE)
        file(READ "${path}" hex HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
        string(APPEND rows "    {\"${name}\", \"${escaped}\"},\n")
    endforeach()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
    file(GENERATE OUTPUT "${source}" CONTENT "#include \"base/util/embedded.h\"
const struct embedded ${symbol}[] = {\n${rows}};
const size_t ${symbol}_COUNT = ${count};\n")
    target_sources(${target} PRIVATE "${source}")
endfunction()
