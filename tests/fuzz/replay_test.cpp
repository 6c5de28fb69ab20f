#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "tests/fuzz/targets.h"

namespace attend {
namespace {

// The fuzzers start from these files, among which is whatever they have found.
TEST(FuzzSeeds, AreReadOrRefusedAsTheirNamesSay) {
  for (const auto& [name, target] : fuzz_targets()) {
    for (const auto& seed : fs::directory_iterator(fs::path(ATTEND_SEEDS) / name)) {
      const std::string bytes = read_file(seed);
      if (seed.path().filename().string().starts_with("bad-")) {
        EXPECT_THROW(target(bytes), InputError) << seed;
      } else {
        EXPECT_NO_THROW(target(bytes)) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace attend
