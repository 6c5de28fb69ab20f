#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/json_file.h"
#include "core/config/config.h"
#include "report/chart.h"

namespace attend {

// The heads of one attention sub-layer.
struct AttentionLayer {
  std::string name;
  std::vector<AttentionMap> heads;
  bool is_open = false;  // its heat maps are unfolded when the page opens
};

struct RunReport {
  std::string name;
  std::string state;             // from status.json, such as "running"
  std::vector<Json> metrics;     // the lines of metrics.jsonl
  std::optional<Config> config;  // empty if config.yaml is damaged
  // The last two fields come from the run's model, and are empty if the run has no checkpoint.
  std::vector<std::string> translations;  // one for each Sample
  std::vector<AttentionLayer> attention;  // for the first sample
};

struct Sample {
  std::string source;
  std::string reference;  // may be empty
};

// One HTML page that needs no other file and runs no script.
std::string report_page(const std::vector<RunReport>& runs, const std::vector<Sample>& samples);

// Whether `text` begins like a page from report_page().
bool is_report_page(std::string_view text);

}  // namespace attend
