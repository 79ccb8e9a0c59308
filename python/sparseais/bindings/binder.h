// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/pybind11.h>

#include <vector>

namespace py = pybind11;

/// A static Binder in each file of this folder adds that file's names to the module.
struct Binder {
    using Function = void (*)(py::module_&);

    explicit Binder(Function bind) { all().push_back(bind); }

    static std::vector<Function>& all()
    {
        static std::vector<Function> functions;
        return functions;
    }
};
