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
  bool is_open = false;  // when the page is
};

struct RunReport {
  std::string name;
  std::string state;
  std::vector<Json> metrics;
  std::optional<Config> config;  // unless its file is damaged
  // From its newest checkpoint; none without one.
  std::vector<std::string> translations;  // of the samples
  std::vector<AttentionLayer> attention;  // for the first sample
};

struct Sample {
  std::string source;
  std::string reference;  // may be empty
};

// One HTML page that needs no other file and runs no script.
std::string report_page(const std::vector<RunReport>& runs, const std::vector<Sample>& samples);

bool is_report_page(std::string_view text);

}  // namespace attend
