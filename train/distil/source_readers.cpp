#include "train/distil/source_readers.h"

#include <map>

#include "data/text/sentence_reader.h"

namespace attend {
namespace {

// As text, since the teachers may have another vocabulary than the data.
class PreparedSources : public SourceReader {
 public:
  PreparedSources(const Dataset& data, Range pairs) : data_(data), pairs_(pairs) {}

  bool next(SourceLine& line) override {
    if (next_ == pairs_.end) return false;
    const Vocabularies& vocabularies = data_.vocabularies();
    const TokenIds source = data_.training().sentence(next_, Side::kSource);
    const bool has_tag = vocabularies.is_tag(source.front());
    line = {has_tag ? vocabularies.source().piece(source.front()) : "",
            vocabularies.source().decode(std::span(source).subspan(has_tag ? 1 : 0)),
            vocabularies.target().decode(data_.training().sentence(next_++, Side::kTarget))};
    return true;
  }
  std::optional<double> fraction_read() const override {
    return 1.0 * (next_ - pairs_.begin) / std::max<int64_t>(pairs_.size(), 1);
  }

 private:
  const Dataset& data_;
  Range pairs_;
  int64_t next_ = pairs_.begin;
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

std::unique_ptr<SourceReader> prepared_sources(const Dataset& data, Range pairs) {
  return std::make_unique<PreparedSources>(data, pairs);
}

std::unique_ptr<SourceReader> text_sources(std::string path) {
  return std::make_unique<TextSources>(std::move(path));
}

}  // namespace attend
