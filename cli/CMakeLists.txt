add_executable(headroom)
add_folder_sources(headroom)
target_link_libraries(headroom PRIVATE study explain report head loadgen)
set_target_properties(headroom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
