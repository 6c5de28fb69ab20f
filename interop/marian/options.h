#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/config/config.h"

namespace attend {

// Options as Marian writes them. One that an older release did not have is at its default.
class MarianOptions {
 public:
  MarianOptions(const std::string& yaml, const std::filesystem::path& origin);

  std::vector<std::string> list(const std::string& key) const;
  std::string get(const std::string& key, const std::string& otherwise = "") const;
  // The letters of a step such as "dan" (dropout, add, normalize), but for dropout.
  std::string steps(const std::string& key) const;

  // The builds after release 1.12.0 changed what some options mean.
  bool is_after_1_12_0() const;
  bool approximates_gelu() const {
    return get("transformer-ffn-activation") == "gelu" && !is_after_1_12_0();
  }
  bool has_rnn() const { return get("transformer-decoder-autoreg") == "rnn"; }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

// Returns the reasons why attend cannot express the model of these options. Empty if it can.
std::vector<std::string> options_beyond_attend(const MarianOptions& options);
Config config_of_options(const MarianOptions& options, const std::filesystem::path& file);

}  // namespace attend
