#include "volcore/kernel.hpp"

#include "part.hpp"
#include "volcore/embedding.hpp"

namespace volcore::bindings {

static const Part kernel_part("kernel", [](py::module_& m) {
  using In = const RowMatrixView&;
  using Out = Eigen::Ref<RowMatrix>;
  m.def("delay_embed", &delay_embed, "series"_a, "dimension"_a, "delay"_a, WithoutGil());
  m.def("between", py::overload_cast<In, In, double, Out>(&gaussian_kernel), "a"_a, "b"_a,
        "width"_a, "out"_a, WithoutGil());
  m.def("among", py::overload_cast<In, double, Out>(&gaussian_kernel), "a"_a, "width"_a, "out"_a,
        WithoutGil());
  m.def("weighted_sum", &kernel_sum, "a"_a, "centres"_a, "weights"_a, "width"_a, WithoutGil());
});

}  // namespace volcore::bindings
