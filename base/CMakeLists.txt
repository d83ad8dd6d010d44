add_layer(base m ${CMAKE_DL_LIBS})
