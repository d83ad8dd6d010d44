add_layer(report views)
embed_files(report PLOT_SCRIPTS "scripts/plots/*.gp")
embed_files(report PAGE_STYLE "report/page.css")
