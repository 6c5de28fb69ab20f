#pragma once

#include "decode/partial_folder.h"
#include "decode/text_output.h"

namespace attend {

// A ResumableOutput, with the lease that keeps a second job out of its folder.
class HeldOutput {
 public:
  HeldOutput(const std::filesystem::path& file, Json settings)
      : folder_(file, ResumableOutput::kOwnNames), output_(file, std::move(settings)) {}
  ~HeldOutput() { folder_.keep(output_.has_work_to_keep()); }
  HeldOutput(const HeldOutput&) = delete;
  HeldOutput& operator=(const HeldOutput&) = delete;

  TextOutput& output() { return output_; }

 private:
  PartialFolder folder_;
  ResumableOutput output_;
};

}  // namespace attend
