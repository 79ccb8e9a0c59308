install(DIRECTORY ./ DESTINATION include/gnuradio/sparseais FILES_MATCHING PATTERN "*.h")
