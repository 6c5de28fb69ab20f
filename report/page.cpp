#include "report/page.h"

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

// Of the first validation set, where a run has several.
Curve curve_of(const RunReport& run, const char* kind, const char* field) {
  Curve curve;
  Json set;
  for (Json line : run.metrics) {
    if (line["resumed_after"].is_number()) curve.restarts.push_back(line["resumed_after"]);
    if (line["kind"] != kind) continue;
    if (set.is_null()) set = line["set"];
    if (line["set"] == set && line[field].is_number()) {
      curve.points.push_back({line["step"], line[field]});
    }
  }
  return curve;
}

std::string coloured_name(const std::vector<RunReport>& runs, size_t index) {
  return fmt::format(R"(<th style="color: {}">{}</th>)", colour_of(index),
                     escaped(runs[index].name));
}

std::string summary_table(const std::vector<RunReport>& runs) {
  std::string html = "<table><tr><th>Run<th>State<th>Step<th>Perplexity<th>BLEU<th>Restarts\n";
  for (size_t i = 0; i < runs.size(); ++i) {
    const auto last = [&](const char* kind, const char* field, int digits) {
      const Curve curve = curve_of(runs[i], kind, field);
      return curve.points.empty() ? "" : fmt::format("{:.{}f}", curve.points.back().value, digits);
    };
    html += fmt::format("<tr>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n", coloured_name(runs, i),
                        escaped(runs[i].state), last("train", "step", 0),
                        last("valid", "perplexity", 2), last("valid", "bleu", 2),
                        curve_of(runs[i], "train", "step").restarts.size());
  }
  return html + "</table>\n";
}

std::string charts(const std::vector<RunReport>& runs) {
  struct Chart {
    const char *title, *kind, *field;
  };
  std::string html;
  for (const auto [title, kind, field] : {Chart{"Training loss", "train", "loss"},
                                          {"Validation loss", "valid", "nll"},
                                          {"Validation BLEU", "valid", "bleu"},
                                          {"Learning rate", "train", "lr"},
                                          {"Target tokens a second", "train", "tokens_per_second"},
                                          {"Gradient norm", "train", "grad_norm"}}) {
    std::vector<Curve> curves(runs.size());
    for (size_t i = 0; i < runs.size(); ++i) curves[i] = curve_of(runs[i], kind, field);
    html += line_chart(title, curves);
  }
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
  std::string page =
      std::string(kHead) + summary_table(runs) + charts(runs) + translations(runs, samples);
  for (const RunReport& run : runs) page += attention_maps(run);
  return page + "</html>\n";
}

bool is_report_page(std::string_view text) {
  return text.starts_with(kHead.substr(0, kHead.find("<meta name=\"viewport")));
}

}  // namespace attend
