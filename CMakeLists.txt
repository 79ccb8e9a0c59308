cmake_minimum_required(VERSION 3.18)
set(CMAKE_BUILD_TYPE "Release" CACHE STRING "")
project(gr-sparseais CXX C)
enable_testing()

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" SPARSEAIS_VERSION "${version_line}")

option(SPARSEAIS_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_MESSAGE NEVER)
add_compile_options(-Wall -Wextra $<$<BOOL:${SPARSEAIS_WERROR}>:-Werror>)

set(ENABLE_TESTING OFF CACHE BOOL "GNU Radio's Boost.Test support, which this module does not use")
find_package(Gnuradio "3.10" REQUIRED)
find_package(FFTW3f REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
# Draco's CMake package differs between Debian, conda-forge and upstream.
find_path(DRACO_INCLUDE_DIR draco/compression/entropy/ans.h REQUIRED)
find_library(DRACO_LIBRARY draco REQUIRED)
find_package(pybind11 REQUIRED)

set(SPARSEAIS_PYTHON "${PYTHON_EXECUTABLE}" CACHE STRING "The Python that runs the command")
set(CMAKE_INSTALL_RPATH "${CMAKE_INSTALL_PREFIX}/${GR_LIBRARY_DIR}")

add_subdirectory(include/gnuradio/sparseais)
add_subdirectory(lib)
add_subdirectory(python/sparseais)
add_subdirectory(grc)
add_subdirectory(apps)
