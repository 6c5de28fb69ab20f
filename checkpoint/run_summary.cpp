#include "checkpoint/run_summary.h"

#include <algorithm>
#include <ranges>

namespace attend {
namespace {

constexpr std::array<std::string_view, 3> kScores{"nll", "bleu", "chrf"};

Json scores_of(const Json& line) {
  Json scores{{"step", line["step"]}};
  for (const std::string_view name : kScores) scores[name] = line.value(name, Json());
  return scores;
}

}  // namespace

std::vector<std::string> validation_sets_in(const std::vector<Json>& metrics) {
  std::vector<std::string> sets;
  for (const Json& line : metrics) {
    const Json set = line.value("set", Json());
    if (set.is_string() && std::ranges::count(sets, set.get<std::string>()) == 0)
      sets.push_back(set);
  }
  return sets;
}

Json validation_summary(const std::vector<Json>& metrics) {
  Json summary = Json::array();
  for (const std::string& set : validation_sets_in(metrics)) {
    Json latest;
    Json best = Json::object();
    for (const Json& line : metrics) {
      if (line.value("set", Json()) != set) continue;
      latest = scores_of(line);
      for (const std::string_view name : kScores) {
        const Json& value = latest[name];
        if (!value.is_number() || line["step"] == 0) continue;
        if (best.contains(name) &&
            (name == "nll" ? value >= best[name]["value"] : value <= best[name]["value"]))
          continue;
        best[name] = {{"step", line["step"]}, {"value", value}};
      }
    }
    summary.push_back({{"set", set}, {"latest", latest}, {"best", best}});
  }
  return summary;
}

Json best_validation(const std::vector<Json>& metrics) {
  for (const Json& line : metrics | std::views::reverse) {
    if (line.value("new_best", Json()) != true) continue;
    Json best{{"set", line.value("set", Json())}};
    best.update(scores_of(line));
    return best;
  }
  return {};
}

Json seconds_left(const std::vector<Json>& metrics) {
  for (const Json& line : metrics | std::views::reverse) {
    if (line.value("seconds_left", Json()).is_number()) return line["seconds_left"];
  }
  return {};
}

}  // namespace attend
