# Sets SPARSEAIS_PYTHON, and python_dir: the folder of Python packages, relative to the prefix.

if(EXISTS ${CMAKE_INSTALL_PREFIX}/pyvenv.cfg)
    set(default_python ${CMAKE_INSTALL_PREFIX}/bin/python)
elseif(DEFINED ENV{VIRTUAL_ENV})
    set(default_python $ENV{VIRTUAL_ENV}/bin/python)
else()
    set(default_python ${PYTHON_EXECUTABLE})
endif()
set(SPARSEAIS_PYTHON ${default_python} CACHE STRING "The Python that runs the command and tests")

get_filename_component(python_dir ${GR_PYTHON_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH python_dir ${CMAKE_INSTALL_PREFIX} ${python_dir})

execute_process(
    COMMAND ${SPARSEAIS_PYTHON} -c "import importlib.util, sys, tomllib
wanted = tomllib.load(sys.stdin.buffer)['project']['dependencies']
names = [requirement.partition('>')[0] for requirement in wanted]
print(*(name for name in names if not importlib.util.find_spec(name)), end='')"
    INPUT_FILE ${PROJECT_SOURCE_DIR}/pyproject.toml
    OUTPUT_VARIABLE missing_packages)
if(missing_packages)
    message(WARNING "${SPARSEAIS_PYTHON} lacks packages that the module needs when it runs: "
        "${missing_packages}. See docs/install.md.")
endif()
