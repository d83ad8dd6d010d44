add_layer(loadgen FOLDERS http targets tracking run LINKS sim)
target_include_directories(loadgen SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
