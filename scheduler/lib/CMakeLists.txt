add_library(library SHARED)
add_folder_sources(library .)
target_link_libraries(library PRIVATE scheduler)
target_include_directories(library INTERFACE .)
set_target_properties(library PROPERTIES OUTPUT_NAME headroom SOVERSION 0 VERSION ${PROJECT_VERSION})
# It shows only what headroom.h declares.
set_target_properties(library scheduler util PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_executable(library_example EXCLUDE_FROM_ALL example/backfill.c)
target_link_libraries(library_example PRIVATE library)
