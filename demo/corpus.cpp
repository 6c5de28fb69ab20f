// attend-demo-corpus OUT_DIR: writes the demo's synthetic corpus, the same on every machine.

#include <algorithm>
#include <array>
#include <exception>
#include <string>
#include <unordered_set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "demo/grammar.h"

namespace attend::demo {
namespace {

constexpr int kMostWords = 14;

struct Split {
  std::string_view name;
  int pairs;
};

// The held-out sets are drawn first, while no sentence is yet used up.
constexpr auto kSplits = std::to_array<Split>({{"test", 500}, {"valid", 200}, {"train", 20'000}});

constexpr std::string_view kReadme =
    R"(This corpus is synthetic. attend-demo-corpus drew it at random from a small English-German
grammar with gender, case, adjective endings and three German word orders. The sentences are
grammatical, and often absurd.

Line n of a .de file is the one translation that the grammar has for line n of the .en file. No
sentence occurs twice, so those of valid and test are not in train.

A high BLEU here shows that training works. It says nothing about real text.
)";

int64_t count_words(std::string_view sentence) {
  return std::ranges::count(sentence, ' ') + 1;
}

void write_corpus(const fs::path& destination) {
  StagingFolder folder(destination);
  Random random(derive_key("demo corpus", {}));
  std::unordered_set<std::string> used;
  for (const Split& split : kSplits) {
    std::string english;
    std::string german;
    for (int pairs = 0; pairs < split.pairs;) {
      const Phrase sentence = random_sentence(random);
      if (count_words(sentence.english) > kMostWords) continue;
      if (!used.insert(sentence.english).second) continue;
      english += sentence.english + '\n';
      german += sentence.german + '\n';
      ++pairs;
    }
    write_file(folder.path() / fmt::format("{}.en", split.name), english);
    write_file(folder.path() / fmt::format("{}.de", split.name), german);
  }
  write_file(folder.path() / "README.txt", kReadme);
  folder.publish();
  log::info("Wrote {} synthetic sentence pairs to {}", used.size(), destination);
}

}  // namespace
}  // namespace attend::demo

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only logging can throw
  using namespace attend;
  try {
    if (argc != 2 || argv[1][0] == '-' || argv[1][0] == '\0') {
      throw InputError("expected the name of a new folder: attend-demo-corpus OUT_DIR");
    }
    demo::write_corpus(argv[1]);
    return kDone;
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return exit_status_of(error);
  }
}
