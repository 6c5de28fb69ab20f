// Prints, as JSON, the target tokens a second that one rank's loader yields from DATA in the
// paper's steps, and the private memory that the process then holds:
//
//   attend-bench-loader DATA
#include <cstdio>
#include <fstream>

#include "core/base/errors.h"
#include "core/base/progress.h"
#include "data/read_ahead.h"
#include "data/stream/loader.h"

namespace attend {
namespace {

// Anonymous memory and page tables. The mapped shards are the node's page cache.
int64_t private_bytes() {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (int64_t value = 0; (word == "RssAnon:" || word == "VmPTE:") && status >> value) {
      kilobytes += value;
    }
  }
  return 1024 * kilobytes;
}

void measure(const Dataset& data) {
  constexpr double kSeconds = 5;
  ReadAhead(data.training()).check(std::chrono::hours(1));
  const Stopwatch clock;
  Loader loader(data, {.micro_batch_tokens = 4096, .ranks = 1}, {});
  int64_t tokens = 0;
  while (clock.seconds() < kSeconds) tokens += loader.next().global_tokens.target;
  fmt::print("{{\"tokens_per_second\": {}, \"private_bytes\": {}}}\n", tokens / clock.seconds(),
             private_bytes());
}

}  // namespace
}  // namespace attend

int main(int argc, char** argv) try {
  if (argc != 2) throw attend::InputError("usage: attend-bench-loader DATA");
  attend::measure(attend::Dataset(argv[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
