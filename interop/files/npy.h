#pragma once

#include <string>
#include <string_view>

#include "core/flat_layout.h"

namespace attend {

// An array as numpy's .npy files hold it.
struct NpyArray {
  std::string type;  // "<f4"
  Shape shape;
  std::string_view values;  // in row-major order

  // `file` is the content of a .npy file, and the result's `values` point into it. Throws an
  // InputError that names `origin` unless the values fill the shape.
  static NpyArray parse(std::string_view file, std::string_view origin);
  std::string to_file() const;  // the content of a .npy file
};

}  // namespace attend
