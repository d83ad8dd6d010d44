add_layer(views files)
