#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace attend {

// Each parser that the project wrote, by name. Whatever bytes it gets, it must return or throw an
// InputError. Where it returns, the target checks what the result must satisfy.
using FuzzTarget = std::function<void(std::string_view)>;
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace attend
