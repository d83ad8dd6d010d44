# Each test_*.c is a cmocka program, and each test_*.sh a script that gets the program's path.

# Optimising the whole program once for each test would take many minutes.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
    add_link_options(-fno-lto)
endif()

# What gives away a file that needs `serve` or `stress`. The stand-in heads of support/fake_* are for
# `stress`, and are made with the HTTP library of `serve`.
set(needs_SERVE "#include \"(head/|tests/fuzz/|tests/support/(live|clocked_head|fake_))")
set(needs_STRESS "#include \"(loadgen/|tests/fuzz/|tests/support/(stress|fake_))|(\"|headroom )stress ")

# find_sources(VARIABLE PATTERN) lists the matching files that need nothing that is left out.
function(find_sources variable pattern)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${pattern})
    foreach(source ${sources})
        file(READ "${source}" text)
        foreach(command SERVE STRESS)
            if(NOT WITH_${command} AND text MATCHES "${needs_${command}}")
                list(REMOVE_ITEM sources "${source}")
            endif()
        endforeach()
    endforeach()
    set(${variable} "${sources}" PARENT_SCOPE)
endfunction()

find_sources(support_sources support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC sim $<TARGET_NAME_IF_EXISTS:loadgen> $<TARGET_NAME_IF_EXISTS:head>
                                          PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC "PROGRAM=\"$<TARGET_FILE:headroom>\"")
add_dependencies(test_support headroom)
add_custom_target(tests)

find_sources(programs test_*.c)
if(HEADROOM_SANITIZE)
    list(FILTER programs EXCLUDE REGEX test_steps)
endif()
foreach(source ${programs})
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE test_support)
    add_dependencies(tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

if(TARGET test_fuzz)
    add_library(fuzz_targets STATIC fuzz/targets.c fuzz/inputs.c fuzz/head.c)
    target_link_libraries(fuzz_targets PUBLIC sim loadgen head report PkgConfig::MICROHTTPD)
    target_link_libraries(test_fuzz PRIVATE fuzz_targets)
    target_compile_definitions(test_fuzz PRIVATE "CORPUS=\"${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus\"")
endif()
if(HEADROOM_FUZZ)
    add_executable(fuzzer fuzz/driver.c)
    target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()

target_compile_definitions(test_support PUBLIC "RECORDED=\"${CMAKE_CURRENT_SOURCE_DIR}/recorded\"")
target_compile_definitions(test_manual PRIVATE "DOCS=\"${PROJECT_SOURCE_DIR}/docs\"")
target_compile_definitions(test_support PUBLIC "STORED=\"${CMAKE_CURRENT_SOURCE_DIR}/stored\"")

target_link_libraries(test_library PRIVATE library)
target_link_libraries(test_library_long_life PRIVATE library)
add_dependencies(tests library_example manual)

# test_steps has its own copy of the core, which calls it back at every basic block.
if(TARGET test_steps)
    file(GLOB core CONFIGURE_DEPENDS ../scheduler/*.c ../scheduler/*/*.c ../sim/engine/*.c
         ../base/util/heap.c ../base/util/bitset.c)
    list(FILTER core EXCLUDE REGEX scheduler/lib/)
    add_library(counted OBJECT ${core})
    target_compile_options(counted PRIVATE -O1 -fsanitize-coverage=trace-pc)
    set_target_properties(counted PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_libraries(test_steps PRIVATE counted)
endif()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS test_*.sh)
foreach(script ${scripts})
    get_filename_component(name "${script}" NAME_WE)
    add_test(NAME ${name} COMMAND "${script}" "$<TARGET_FILE:headroom>"
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
