cmake_minimum_required(VERSION 3.20...4.0)
project(volcore LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # pybind11's default LTO slows the build for no gain

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The system's or conda's Eigen when there is one, else the build requirement's.
set(cmeel_prefixes ${CMAKE_PREFIX_PATH} ${Python_SITELIB})
list(TRANSFORM cmeel_prefixes APPEND /cmeel.prefix)
find_package(Eigen3 CONFIG REQUIRED HINTS $ENV{CONDA_PREFIX} PATHS ${cmeel_prefixes})
message(STATUS "Eigen ${Eigen3_VERSION} from ${Eigen3_DIR}")

set(all_levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC AND NOT APPLE)
  list(APPEND all_levels x86-64-v3 x86-64-v4)
endif()
set(VOLCORE_LEVELS "${all_levels}" CACHE STRING "The instruction levels to build")

file(GLOB sources CONFIGURE_DEPENDS cpp/src/*.cpp)
file(GLOB_RECURSE garch CONFIGURE_DEPENDS cpp/src/garch/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
# Compiling the bindings as one unit parses pybind11 once, which halves the build.
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
# Likewise Eigen, for the many small files of the GARCH family.
set_source_files_properties(${garch} PROPERTIES UNITY_GROUP garch)

# One module per level, each from the sources: a shared static library, or an exported template,
# would let the linker hand one level's code to another.
foreach(level IN LISTS VOLCORE_LEVELS)
  string(MAKE_C_IDENTIFIER "_${level}" module)
  pybind11_add_module(${module} ${sources} ${garch} ${bindings})
  set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_include_directories(${module} PRIVATE cpp/include)
  target_link_libraries(${module} PRIVATE Eigen3::Eigen)
  target_compile_definitions(${module} PRIVATE VOLCORE_MODULE=${module} EIGEN_DONT_PARALLELIZE)
  if(NOT MSVC)
    target_compile_options(${module} PRIVATE -Wall -Wextra -fno-math-errno)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU) # its AVX-512 headers set these off
    target_compile_options(${module} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized
                           -Wno-array-bounds)
  endif()
  if(NOT level STREQUAL baseline)
    target_compile_options(${module} PRIVATE -march=${level})
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(${module} PRIVATE
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cpp/bindings/exports.map")
  endif()
  install(TARGETS ${module} DESTINATION volcore/_core)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpp/cpu.cpp)
install(TARGETS _cpu DESTINATION volcore/_core)
