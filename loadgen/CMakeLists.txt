add_layer(loadgen sim ${CMAKE_DL_LIBS})
target_include_directories(loadgen SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
