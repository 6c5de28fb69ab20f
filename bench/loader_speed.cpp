// Prints, as JSON, the target tokens a second that one rank's loader gets through in DATA, in the
// paper's steps, and the private memory that the process then holds:
//
//   attend-bench-loader DATA [RANKS [key=value]...]
//
// Of several ranks only the first runs, and its figure is for the whole job's tokens, as stored.

#include <cstdio>
#include <fstream>

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "core/base/progress.h"
#include "core/config/config_file.h"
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

void measure(const Dataset& data, int64_t ranks, const DataConfig& config) {
  constexpr double kSeconds = 5;
  ReadAhead(data.training()).check(std::chrono::hours(1));
  Loader loader(data,
                {.data = config,
                 .micro_batch_tokens = 4096,
                 .ranks = ranks,
                 .bitwise_or = [](auto /*words*/) {}},
                {});
  const Stopwatch clock;
  RankBatch batch;
  int64_t own_tokens = 0;
  while (clock.seconds() < kSeconds) own_tokens += (batch = loader.next()).global_tokens.target;
  const Corpus& corpus = data.training();
  const double epochs = batch.next.epoch + 1.0 * batch.next.pair / corpus.pairs();
  const double stored_tokens = epochs * (corpus.tokens(Side::kTarget) + corpus.pairs());
  fmt::print("{}", to_text({{"tokens_per_second", stored_tokens / clock.seconds()},
                            {"growth", own_tokens * ranks / stored_tokens},
                            {"private_bytes", private_bytes()}}));
}

}  // namespace
}  // namespace attend

int main(int argc, char** argv) try {
  if (argc < 2) throw attend::InputError("usage: attend-bench-loader DATA [RANKS [key=value]...]");
  const attend::Config config =
      attend::load_config("base", {argv + std::min(argc, 3), argv + argc});
  attend::measure(attend::Dataset(argv[1]), argc > 2 ? std::stoi(argv[2]) : 1, config.data);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
