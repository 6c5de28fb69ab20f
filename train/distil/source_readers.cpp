#include "train/distil/source_readers.h"

#include <map>

#include "data/text/sentence_reader.h"
#include "train/distil/splicer.h"

namespace attend {
namespace {

// As text, since the teachers may have another vocabulary than the data.
class PreparedSources : public SourceReader {
 public:
  PreparedSources(const Dataset& data, Range pairs, int64_t splices)
      : data_(data), pairs_(pairs), lines_((1 + splices) * pairs.size()) {}

  bool next(SourceLine& line) override {
    if (lines_read_ == lines_) return false;
    const int64_t pair = pairs_.begin + lines_read_ % pairs_.size();
    line = source_of(pair);
    if (lines_read_++ < pairs_.size()) {
      line.reference =
          data_.vocabularies().target().decode(data_.training().sentence(pair, Side::kTarget));
      return true;
    }
    if (!splicer_) splicer_.emplace(donors());
    Random random(derive_key("splice", {static_cast<uint64_t>(lines_read_)}));
    line.text = splicer_->splice(line.text, random);
    if (line.text.empty()) line.tag.clear();  // a blank line teaches nothing
    return true;
  }
  std::optional<double> fraction_read() const override {
    return 1.0 * lines_read_ / std::max<int64_t>(lines_, 1);
  }

 private:
  SourceLine source_of(int64_t pair) const {
    const Vocabularies& vocabularies = data_.vocabularies();
    const TokenIds source = data_.training().sentence(pair, Side::kSource);
    const bool has_tag = vocabularies.is_tag(source.front());
    return {has_tag ? vocabularies.source().piece(source.front()) : "",
            vocabularies.source().decode(std::span(source).subspan(has_tag ? 1 : 0))};
  }

  // Of a large corpus an even sample, which bounds the memory.
  std::vector<std::string> donors() const {
    constexpr int64_t kMostDonors = 250'000;
    const int64_t count = std::min(pairs_.size(), kMostDonors);
    std::vector<std::string> texts(count);
    for (int64_t i = 0; i < count; ++i)
      texts[i] = source_of(pairs_.begin + i * pairs_.size() / count).text;
    return texts;
  }

  const Dataset& data_;
  Range pairs_;
  int64_t lines_;
  int64_t lines_read_ = 0;
  std::optional<Splicer> splicer_;
};

class TextSources : public SourceReader {
 public:
  explicit TextSources(std::string path) : path_(std::move(path)) {}

  // A damaged line is read as an empty one, which teaches nothing.
  bool next(SourceLine& line) override {
    if (!lines_) lines_.emplace(path_);
    if (lines_->next(line.text)) {
      if (lines_->flaw() == Flaw::kNone) return true;
      damaged_[lines_->flaw()].add(lines_->lines_read());
      line.text.clear();
      return true;
    }
    for (const auto& [flaw, lines] : std::exchange(damaged_, {}))
      warn_of_flaw(flaw, lines, path_, "dropped");
    return false;
  }
  std::optional<double> fraction_read() const override { return lines_->fraction_read(); }

 private:
  std::string path_;
  std::optional<SentenceReader> lines_;
  std::map<Flaw, LineExamples> damaged_;
};

}  // namespace

std::unique_ptr<SourceReader> prepared_sources(const Dataset& data, Range pairs, int64_t splices) {
  return std::make_unique<PreparedSources>(data, pairs, splices);
}

std::unique_ptr<SourceReader> text_sources(std::string path) {
  return std::make_unique<TextSources>(std::move(path));
}

}  // namespace attend
