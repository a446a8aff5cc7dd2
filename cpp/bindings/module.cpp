#include "part.hpp"

PYBIND11_MODULE(VOLCORE_MODULE, module) {
  for (const auto& [name, bind] : volcore::bindings::Part::all()) {
    auto part = module.def_submodule(name);
    bind(part);
  }
}
