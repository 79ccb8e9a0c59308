install(DIRECTORY ./ DESTINATION share/gnuradio/grc/blocks FILES_MATCHING PATTERN "*.yml")
