#pragma once

#include <string>
#include <string_view>

namespace attend {

// As the content of an element or a quoted attribute.
std::string escaped(std::string_view text);

// Of the index-th run. Told apart with any common colour blindness (Okabe and Ito's palette).
const char* colour_of(size_t index);

}  // namespace attend
