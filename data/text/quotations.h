#pragma once

#include <string_view>
#include <vector>

#include "core/base/arithmetic.h"

namespace attend {

// The byte ranges of `line` that are in quotation marks or brackets, with the marks, in order. Only
// the outermost count, and only those that close within a few hundred bytes.
std::vector<Range> quotations_in(std::string_view line);

// True for marks such as ) and », and also for " and “, which close a quotation in some languages.
bool may_close_quotation(char32_t character);

}  // namespace attend
