cmake_minimum_required(VERSION 3.18)
project(headroom LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(HEADROOM_STRICT "Treat the compiler's warnings on the source as errors" OFF)
option(HEADROOM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/compiler.cmake)
include(cmake/embed.cmake)
include(cmake/libraries.cmake)

add_subdirectory(base)
add_subdirectory(scheduler)
add_subdirectory(files)
add_subdirectory(workloads)
add_subdirectory(scenario)
add_subdirectory(sim)
add_subdirectory(study)
add_subdirectory(views)
add_subdirectory(report)
add_subdirectory(cli)

# The tests are built only when asked for, as the target `tests`.
if(CMOCKA_FOUND)
    enable_testing()
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
