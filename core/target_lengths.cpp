#include "core/target_lengths.h"

#include <algorithm>
#include <cmath>

#include "core/base/json_file.h"

namespace attend {

void TargetLengths::add_pair(int64_t source, int64_t target) {
  add({static_cast<double>(target - kExtraTokens) / std::max<int64_t>(source, 1), target});
}

void TargetLengths::add(const TargetLengths& other) {
  ratio = std::max(ratio, other.ratio);
  longest = std::max(longest, other.longest);
}

int64_t TargetLengths::for_source(int64_t source) const {
  const double most = std::clamp<int64_t>(longest, source, INT32_MAX);
  return static_cast<int64_t>(std::clamp(std::ceil(ratio * source), 0.0, most));
}

void to_json(Json& json, const TargetLengths& lengths) {
  json = {{"ratio", lengths.ratio}, {"longest", lengths.longest}};
}

void from_json(const Json& json, TargetLengths& lengths) {
  json.at("ratio").get_to(lengths.ratio);
  json.at("longest").get_to(lengths.longest);
}

}  // namespace attend
