#include "report/page.h"

#include <map>
#include <set>

#include "checkpoint/run_summary.h"
#include "core/config/settings.h"
#include "report/html.h"

namespace attend {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="attend report">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>attend report</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 1160px; margin: 1.5em auto; color: #222 }
figure { display: inline-block; margin: 0 12px 12px 0; vertical-align: top }
figcaption, summary { font-weight: 600 }
details figcaption { font-weight: 400; text-align: right }
svg { fill: #0072b2 } text { font-size: 10px; fill: #444 }
table { border-collapse: collapse; margin-bottom: 1em }
td, th { padding: 1px 18px 1px 0; text-align: left; vertical-align: top }
.restart { stroke-dasharray: 3 3 }
</style>
)";

// A run's metrics, sorted by validation set once, since a multilingual model has hundreds of sets.
class Curves {
 public:
  static constexpr const char* kTraining = "";  // in the place of a set

  explicit Curves(const RunReport& run) {
    for (const Json& line : run.metrics) {
      if (!line.contains("set")) lines_[kTraining].push_back(&line);
      if (const Json step = line.value("resumed_after", Json()); step.is_number())
        restarts_.push_back(step);
    }
    for (auto& [set, lines] : validation_lines_by_set(run.metrics)) {
      sets_.push_back(set);
      lines_[set] = std::move(lines);
    }
  }

  const std::vector<std::string>& sets() const { return sets_; }

  Curve of(const std::string& set, const char* field) const {
    Curve curve{.restarts = restarts_};
    if (!lines_.contains(set)) return curve;
    for (const Json* line : lines_.at(set)) {
      if (const Json value = line->value(field, Json()); value.is_number())
        curve.points.push_back({line->at("step"), value});
    }
    return curve;
  }

 private:
  std::vector<std::string> sets_;
  std::map<std::string, std::vector<const Json*>> lines_;
  std::vector<double> restarts_;
};

std::string coloured_name(const std::vector<RunReport>& runs, size_t index) {
  return fmt::format(R"(<th style="color: {}">{}</th>)", colour_of(index),
                     escaped(runs[index].name));
}

// A row for each validation set of each run, with its latest scores.
std::string summary_table(const std::vector<RunReport>& runs) {
  std::string html =
      "<table><tr><th>Run<th>State<th>Step<th>Restarts<th>Set<th>Perplexity<th>BLEU<th>chrF\n";
  for (size_t i = 0; i < runs.size(); ++i) {
    const Curves curves(runs[i]);
    const auto last = [&](const std::string& set, const char* field, int digits) {
      const Curve curve = curves.of(set, field);
      return curve.points.empty() ? "" : fmt::format("{:.{}f}", curve.points.back().value, digits);
    };
    html += fmt::format("<tr>{}<td>{}<td>{}<td>{}", coloured_name(runs, i), escaped(runs[i].state),
                        last(Curves::kTraining, "step", 0),
                        curves.of(Curves::kTraining, "step").restarts.size());
    for (const char* row = ""; const std::string& set : curves.sets()) {
      html += fmt::format("{}<td>{}<td>{}<td>{}<td>{}\n",
                          std::exchange(row, R"(<tr><td colspan="4">)"), escaped(set),
                          last(set, "perplexity", 2), last(set, "bleu", 2), last(set, "chrf", 2));
    }
  }
  return html + "</table>\n";
}

std::string differing_settings(const std::vector<RunReport>& runs) {
  std::string header;
  std::vector<Config> configs;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (const std::optional<Config>& config = runs[i].config) {
      header += coloured_name(runs, i);
      configs.push_back(*config);
    }
  }
  if (configs.size() < 2) return {};
  std::vector<std::vector<Setting>> settings(configs.size());
  std::ranges::transform(configs, settings.begin(), settings_of);
  std::string rows;
  for (size_t n = 0; n < settings.front().size(); ++n) {
    const auto is_as_first = [&](const auto& all) {
      return all[n].text() == settings.front()[n].text();
    };
    if (std::ranges::all_of(settings, is_as_first)) continue;
    rows += "<tr><th>" + settings.front()[n].key;
    for (const std::vector<Setting>& all : settings) rows += "<td>" + escaped(all[n].text());
  }
  if (rows.empty()) return "<p>The runs have the same settings.</p>\n";
  return fmt::format("<table><tr><th>Settings that differ{}\n{}</table>\n", header, rows);
}

std::string charts(const std::vector<RunReport>& runs) {
  std::string html;
  const std::vector<Curves> of_runs(runs.begin(), runs.end());
  const auto add = [&](const std::string& title, const std::string& set, const char* field) {
    std::vector<Curve> curves(runs.size());
    for (size_t i = 0; i < runs.size(); ++i) curves[i] = of_runs[i].of(set, field);
    html += line_chart(title, curves);
  };
  std::vector<std::string> sets;
  for (std::set<std::string> seen; const Curves& run : of_runs) {
    std::ranges::copy_if(run.sets(), std::back_inserter(sets),
                         [&](const std::string& set) { return seen.insert(set).second; });
  }
  for (const std::string& set : sets) {
    const std::string which = sets.size() > 1 ? " on " + set : "";
    add("Validation loss" + which, set, "nll");
    add("Validation BLEU" + which, set, "bleu");
    add("Validation chrF" + which, set, "chrf");
  }
  add("Training loss", Curves::kTraining, "loss");
  add("Learning rate", Curves::kTraining, "lr");
  add("Target tokens a second", Curves::kTraining, "tokens_per_second");
  add("Gradient norm", Curves::kTraining, "grad_norm");
  return html + "<p>A dashed line marks a restart.</p>\n";
}

std::string translations(const std::vector<RunReport>& runs, const std::vector<Sample>& samples) {
  std::string html = samples.empty() ? "" : "<h2>Translations</h2>\n";
  for (size_t n = 0; n < samples.size(); ++n) {
    html += "<table><tr><th>Source<td>" + escaped(samples[n].source);
    if (!samples[n].reference.empty()) {
      html += "<tr><th>Reference<td>" + escaped(samples[n].reference);
    }
    for (size_t i = 0; i < runs.size(); ++i) {
      if (n >= runs[i].translations.size()) continue;
      html += fmt::format("<tr>{}<td>{}", coloured_name(runs, i), escaped(runs[i].translations[n]));
    }
    html += "</table>\n";
  }
  return html;
}

std::string attention_maps(const RunReport& run) {
  if (run.attention.empty()) return {};
  std::string html = fmt::format(
      "<h2>Attention in {}</h2><p>For the first sentence. A row shows where a token looks; in the "
      "decoder, the token that is about to be written.</p>\n",
      escaped(run.name));
  for (const auto& [name, heads, is_open] : run.attention) {
    html +=
        fmt::format("<details{}><summary>{}</summary>\n", is_open ? " open" : "", escaped(name));
    for (size_t head = 0; head < heads.size(); ++head) {
      html += heat_map(fmt::format("head {}", head + 1), heads[head]);
    }
    html += "</details>\n";
  }
  return html;
}

}  // namespace

std::string report_page(const std::vector<RunReport>& runs, const std::vector<Sample>& samples) {
  std::string page = std::string(kHead) + summary_table(runs) + differing_settings(runs) +
                     charts(runs) + translations(runs, samples);
  for (const RunReport& run : runs) page += attention_maps(run);
  return page + "</html>\n";
}

bool is_report_page(std::string_view text) {
  return text.starts_with(kHead.substr(0, kHead.find("<meta name=\"viewport")));
}

}  // namespace attend
