configure_file(sparseais.in sparseais @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/sparseais DESTINATION bin)
install(DIRECTORY ./ DESTINATION share/gnuradio/examples/sparseais
    FILES_MATCHING PATTERN "*.grc" PATTERN "*.service")
