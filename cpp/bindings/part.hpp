#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <utility>
#include <vector>

namespace volcore::bindings {

namespace py = pybind11;
using namespace py::literals;

/// Put this last in a `def`, so that the call runs without the GIL.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// A part of the core. Each binding file defines one, which becomes `volcore._core.<name>`.
/// Classes must be bound with `py::module_local()`, since every level binds the same types.
struct Part {
  using Bind = void (*)(py::module_&);

  Part(const char* name, Bind bind) { all().emplace_back(name, bind); }

  static std::vector<std::pair<const char*, Bind>>& all() {
    static std::vector<std::pair<const char*, Bind>> parts;
    return parts;
  }
};

}  // namespace volcore::bindings
