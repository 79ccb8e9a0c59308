# Run from the build folder.
if(NOT EXISTS ${CMAKE_BINARY_DIR}/install_manifest.txt)
    message(FATAL_ERROR "Nothing was installed from this build folder.")
endif()

file(STRINGS ${CMAKE_BINARY_DIR}/install_manifest.txt installed ENCODING UTF-8)
foreach(path IN LISTS installed)
    file(REMOVE "$ENV{DESTDIR}${path}")
    # Python's caches would leave the package importable, and empty.
    if(path MATCHES "^(.*/gnuradio/sparseais)/(__init__.py|api.h)$")
        file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_MATCH_1}")
    endif()
endforeach()
