// Says which builds of the core this CPU can run. It stands apart so that asking loads none of
// them.
#include <Python.h>

namespace {

PyObject* levels(PyObject*, PyObject*) {
#if defined(__x86_64__) && defined(__GNUC__)
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  if (v4) return Py_BuildValue("[sss]", "baseline", "x86-64-v3", "x86-64-v4");
  if (v3) return Py_BuildValue("[ss]", "baseline", "x86-64-v3");
#endif
  return Py_BuildValue("[s]", "baseline");
}

PyMethodDef methods[] = {{"levels", levels, METH_NOARGS, "The levels this CPU runs, best last."},
                         {nullptr, nullptr, 0, nullptr}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModuleDef_Init(&definition); }
