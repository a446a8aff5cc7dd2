#include <chrono>

#include "part.hpp"
#include "volcore/interrupt.hpp"

namespace {

/// Lets Ctrl-C through. Taking the GIL may mean a wait, so it is taken ten times a second at most.
void raise_pending_signal() {
  using Clock = std::chrono::steady_clock;
  thread_local auto last = Clock::now();
  if (Clock::now() - last < std::chrono::milliseconds(100)) return;
  last = Clock::now();
  pybind11::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}

}  // namespace

PYBIND11_MODULE(VOLCORE_MODULE, module) {
  volcore::check_interrupt = raise_pending_signal;
  for (const auto& [name, bind] : volcore::bindings::Part::all()) {
    auto part = module.def_submodule(name);
    bind(part);
  }
}
