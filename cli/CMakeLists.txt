add_layer(report FOLDERS summary report regressions LINKS metrics)
embed_files(report PLOT_SCRIPTS "scripts/plots/*.gp")
embed_files(report PAGE_STYLE "cli/report/page.css")

add_executable(headroom)
add_folder_sources(headroom . commands)
target_link_libraries(headroom PRIVATE sim head loadgen report)
set_target_properties(headroom PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
