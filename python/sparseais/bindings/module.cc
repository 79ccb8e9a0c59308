// SPDX-License-Identifier: GPL-3.0-or-later
#include "binder.h"

PYBIND11_MODULE(sparseais_python, module)
{
    // Registers the block base classes and PMT.
    py::module_::import("gnuradio.gr");
    module.attr("__version__") = SPARSEAIS_VERSION;
    for (const auto bind : Binder::all())
        bind(module);
}
