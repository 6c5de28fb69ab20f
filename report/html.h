#pragma once

#include <string>
#include <string_view>

namespace attend {

// Returns `text` escaped for HTML, as the content of an element or as a quoted attribute.
std::string escaped(std::string_view text);

// Returns the colour of the run number `index`, such as "#0072b2". The palette is Okabe and Ito's,
// whose colours differ with any common colour blindness.
const char* colour_of(size_t index);

}  // namespace attend
