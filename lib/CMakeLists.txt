file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ais/*.cc doa/*.cc io/*.cc sparse/*.cc)
file(GLOB_RECURSE block_sources CONFIGURE_DEPENDS blocks/*.cc)

add_library(gnuradio-sparseais SHARED ${kernel_sources} ${block_sources})
target_include_directories(gnuradio-sparseais
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(gnuradio-sparseais
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE Eigen3::Eigen hwy::hwy fftw3f::fftw3f ${DRACO_LIBRARY})
target_include_directories(gnuradio-sparseais SYSTEM PRIVATE ${DRACO_INCLUDE_DIR})
# Plain complex products and inlined square roots; NaN and infinity keep their meaning.
target_compile_options(gnuradio-sparseais PRIVATE
    -fno-math-errno -fno-trapping-math -fcx-limited-range -fno-semantic-interposition)
set_target_properties(gnuradio-sparseais PROPERTIES VERSION ${SPARSEAIS_VERSION})

install(TARGETS gnuradio-sparseais LIBRARY DESTINATION ${GR_LIBRARY_DIR})
