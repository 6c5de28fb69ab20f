#pragma once

#include <filesystem>

#include "checkpoint/run_folder.h"
#include "core/base/json_file.h"
#include "core/config/distil_request.h"
#include "data/dataset.h"

namespace attend {

// RUN/distil, with what attend distil makes before it trains. Each stage's result appears only when
// it is whole, so the files tell which stage is next.
class DistilFolder {
 public:
  explicit DistilFolder(const RunFolder& run) : run_(run), path_(run.path() / "distil") {}

  // The teachers' pairs for one corpus. The data's corpora come first, and then each --text.
  std::filesystem::path taught_pairs(size_t corpus) const;
  std::filesystem::path student_data() const { return path_ / "data"; }
  bool has_student_data() const { return Dataset::is_dataset(student_data()); }

  // Returns all that decides the pairs, by the option that gave it. Its "--splices" is null if
  // that is yet to be chosen. Once the student has a checkpoint, an input may be gone. Throws an
  // InputError if the folder holds work of another origin, or a run that attend distil has not
  // begun.
  Json checked_origin(const DistilRequest& request, const std::string& data) const;
  void write_origin(const Json& origin) const;

 private:
  RunFolder run_;
  std::filesystem::path path_;
};

}  // namespace attend
