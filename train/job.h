#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/manifest.h"
#include "core/config.h"
#include "data/dataset.h"
#include "train/run_folder.h"

namespace attend {

// What `attend train` was told.
struct TrainRequest {
  std::string config;
  std::vector<std::string> overrides;
  std::string data;
  std::string out;
  std::string init;
};

struct StoredModel {
  std::filesystem::path folder;
  Manifest manifest;
};

// A request, read and checked against the data and against what the run folder holds.
struct Job {
  // Changes no file. Throws an InputError that says what does not fit.
  explicit Job(const TrainRequest& request);

  Config config;
  Dataset data;
  RunFolder run;
  std::optional<StoredModel> resume;  // the run's newest checkpoint
  std::optional<StoredModel> init;    // for a new run only
};

}  // namespace attend
