file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(sparseais_python NO_EXTRAS ${binding_sources})
target_link_libraries(sparseais_python PRIVATE gnuradio-sparseais Eigen3::Eigen)
# Glue only: optimising it costs build time and gains nothing.
target_compile_options(sparseais_python PRIVATE -O1)

set(package_dir ${GR_PYTHON_DIR}/gnuradio/sparseais)
install(TARGETS sparseais_python DESTINATION ${package_dir})
install(DIRECTORY ./ DESTINATION ${package_dir}
    PATTERN bindings EXCLUDE
    PATTERN CMakeLists.txt EXCLUDE
    PATTERN __pycache__ EXCLUDE)
