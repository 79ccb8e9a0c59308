cmake_minimum_required(VERSION 3.18)
project(linked CXX C)

find_package(gnuradio-sparseais REQUIRED)
add_executable(linked linked.cc)
target_link_libraries(linked gnuradio::gnuradio-sparseais)
