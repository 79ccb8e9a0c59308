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

# Not built by default: `make fuzz_burst_decoder fuzz_stored_codes`.
set(lib ${PROJECT_SOURCE_DIR}/lib)
file(GLOB_RECURSE fuzzed_sources ${lib}/ais/*.cc ${lib}/codec/*.cc ${lib}/dsp/*.cc
    ${lib}/sparse/*.cc)
list(FILTER fuzzed_sources EXCLUDE REGEX "_pdu.cc$")
add_library(sanitized_kernels STATIC EXCLUDE_FROM_ALL ${fuzzed_sources})
target_include_directories(sanitized_kernels PUBLIC ${lib})
target_include_directories(sanitized_kernels SYSTEM PUBLIC ${DRACO_INCLUDE_DIR})
target_link_libraries(sanitized_kernels PUBLIC Eigen3::Eigen hwy::hwy Boost::boost ${DRACO_LIBRARY})
# Checks of the stack and of each pointer would make the SIMD kernels a hundred times slower.
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-sanitize=null,alignment,pointer-overflow,object-size --param=asan-stack=0)
target_compile_options(sanitized_kernels PUBLIC ${sanitizers} -O2 -g1 -D_GLIBCXX_ASSERTIONS
    -Wno-error)
target_link_options(sanitized_kernels PUBLIC ${sanitizers})
foreach(fuzzer burst_decoder stored_codes)
    add_executable(fuzz_${fuzzer} EXCLUDE_FROM_ALL fuzz/${fuzzer}.cc)
    target_link_libraries(fuzz_${fuzzer} PRIVATE sanitized_kernels)
endforeach()
