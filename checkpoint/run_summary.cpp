#include "checkpoint/run_summary.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace attend {
namespace {

constexpr std::array<std::string_view, 3> kScores{"nll", "bleu", "chrf"};

Json scores_of(const Json& line) {
  Json scores{{"step", line["step"]}};
  for (const std::string_view name : kScores) scores[name] = line.value(name, Json());
  return scores;
}

}  // namespace

std::vector<ValidationLines> validation_lines_by_set(const std::vector<Json>& metrics) {
  std::vector<ValidationLines> sets;
  std::unordered_map<std::string, size_t> places;
  for (const Json& line : metrics) {
    const Json set = line.value("set", Json());
    if (!set.is_string()) continue;
    const auto [place, is_new] = places.try_emplace(set.get<std::string>(), sets.size());
    if (is_new) sets.push_back({place->first});
    sets[place->second].lines.push_back(&line);
  }
  return sets;
}

Json validation_summary(const std::vector<Json>& metrics) {
  Json summary = Json::array();
  for (const auto& [set, lines] : validation_lines_by_set(metrics)) {
    Json latest;
    Json best = Json::object();
    for (const Json* line : lines) {
      latest = scores_of(*line);
      for (const std::string_view name : kScores) {
        const Json& value = latest[name];
        if (!value.is_number() || line->at("step") == 0) continue;
        if (best.contains(name) &&
            (name == "nll" ? value >= best[name]["value"] : value <= best[name]["value"]))
          continue;
        best[name] = {{"step", line->at("step")}, {"value", value}};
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
