# Compiler settings, and add_layer, which makes a library of some source folders.

include_directories("${PROJECT_SOURCE_DIR}")
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would make a seed's jobs differ from one processor to another.
add_compile_options(-Wall -Wextra -ffp-contract=off)
# Reading two neighbouring fields as one stalls the processor if they were just written apart.
add_compile_options(-fno-tree-slp-vectorize)

if(HEADROOM_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_compile_definitions(WORKLOAD_MAX_JOBS=2000) # or most of the time goes on large, sound runs
endif()

if(HEADROOM_SANITIZE)
    set(sanitizers -fsanitize=${HEADROOM_SANITIZE} -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -fno-omit-frame-pointer)
    add_link_options(${sanitizers})
    # clang counts NULL + 0, the end of an empty array, as an overflow. gcc checks the real ones.
    add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    # The objects also hold plain code, so that the tests can link without optimising it all again.
    add_compile_options($<$<C_COMPILER_ID:GNU>:-ffat-lto-objects>)
endif()

# add_folder_sources(TARGET FOLDER...) gives TARGET the .c files of those folders, and the warnings
# that the source is held to.
function(add_folder_sources target)
    list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
    target_compile_options(${target} PRIVATE -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes
                                             $<$<BOOL:${HEADROOM_STRICT}>:-Werror>)
endfunction()

# remove_sources(TARGET REGEX) takes the files whose paths match out of TARGET.
function(remove_sources target regex)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources EXCLUDE REGEX "${regex}")
    set_target_properties(${target} PROPERTIES SOURCES "${sources}")
endfunction()

# add_layer(NAME FOLDERS folder... LINKS library...)
function(add_layer name)
    cmake_parse_arguments(layer "" "" "FOLDERS;LINKS" ${ARGN})
    add_library(${name} STATIC)
    add_folder_sources(${name} ${layer_FOLDERS})
    target_link_libraries(${name} PUBLIC ${layer_LINKS})
endfunction()
