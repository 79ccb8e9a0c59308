# The tests run on a copy installed inside the build folder, so they need no `make install`.
set(stage ${CMAKE_CURRENT_BINARY_DIR}/stage)
# `cmake --install` would overwrite the manifest that `make uninstall` reads; a component has its own.
add_test(NAME install_for_tests COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}
    --prefix ${stage} --component Unspecified)
set_tests_properties(install_for_tests PROPERTIES FIXTURES_SETUP staged)

file(GLOB subjects RELATIVE ${PROJECT_SOURCE_DIR} */test_*.py test_*.py)
list(TRANSFORM subjects REPLACE "^(tests/[^/]+)/.*" "\\1")
list(REMOVE_DUPLICATES subjects)
foreach(subject IN LISTS subjects)
    add_test(NAME ${subject} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        COMMAND ${SPARSEAIS_PYTHON} -m pytest -q -p no:cacheprovider ${subject})
    set_tests_properties(${subject} PROPERTIES FIXTURES_REQUIRED staged ENVIRONMENT
        "PYTHONPATH=${stage}/${python_dir};GRC_BLOCKS_PATH=${stage}/${data_dir}/grc/blocks")
endforeach()

# Not built by default: `make fuzz_burst_decoder`.
file(GLOB receiver_sources ${PROJECT_SOURCE_DIR}/lib/ais/*.cc)
add_executable(fuzz_burst_decoder EXCLUDE_FROM_ALL fuzz/burst_decoder.cc ${receiver_sources})
target_include_directories(fuzz_burst_decoder PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(fuzz_burst_decoder PRIVATE Eigen3::Eigen hwy::hwy Boost::boost)
# Checks of the stack and of each pointer would make the SIMD kernels a hundred times slower.
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-sanitize=null,alignment,pointer-overflow,object-size --param=asan-stack=0)
target_compile_options(fuzz_burst_decoder PRIVATE ${sanitizers} -O2 -g1 -D_GLIBCXX_ASSERTIONS
    -Wno-error)
target_link_options(fuzz_burst_decoder PRIVATE ${sanitizers})
