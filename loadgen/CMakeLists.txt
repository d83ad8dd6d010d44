add_layer(loadgen sim)
target_include_directories(loadgen SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
