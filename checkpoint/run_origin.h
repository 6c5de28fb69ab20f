#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/config/config_file.h"

namespace attend {

// The model from which --init took a run's first weights.
struct InitialModel {
  std::string given;     // the path as the command line had it
  std::string folder;    // the model's folder: if `given` is a run, one of its checkpoints
  std::string identity;  // see Manifest::identity
};

// RUN/origin.json: where a run's settings and weights came from, so that a resume can tell what its
// command has changed. Runs of early releases have none.
struct RunOrigin {
  std::string recipe;    // the shipped config that the run's config is or extends
  SettingValues own;     // the settings that the user's own config files set
  std::string own_file;  // the path of the file that last set `own`
  std::optional<InitialModel> init;
  bool is_init_known = true;  // false for a run that began without this file
  // The train.minutes that the run has turned into its train.steps, or 0. A resume that gives the
  // same minutes keeps those steps.
  double planned_minutes = 0;

  static constexpr const char* kFile = "origin.json";
  static std::optional<RunOrigin> read(const std::filesystem::path& run);
  void write(const std::filesystem::path& run) const;
};

}  // namespace attend
