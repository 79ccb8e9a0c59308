# Defines the target gnuradio::gnuradio-sparseais.
include(CMakeFindDependencyMacro)
# GNU Radio would otherwise ask for Boost.Test.
set(ENABLE_TESTING OFF CACHE BOOL "GNU Radio's Boost.Test support")
find_dependency(Gnuradio 3.10)
include(${CMAKE_CURRENT_LIST_DIR}/gnuradio-sparseaisTargets.cmake)
