#include "train/distil/teaching.h"

#include <algorithm>

#include "core/base/log.h"
#include "data/pairs/pair_writer.h"
#include "decode/held_output.h"
#include "decode/rounds.h"
#include "decode/text_translator.h"
#include "score/chrf.h"
#include "train/distil/source_readers.h"

namespace attend {
namespace {

// Returns the output to learn from, or null if the length limit has cut all of them.
const LineOutput* best_of(std::span<const LineOutput> outputs, const std::string& reference) {
  const LineOutput* best = nullptr;
  double best_score = -1;
  for (const LineOutput& output : outputs) {
    if (output.is_cut) continue;
    if (reference.empty()) return &output;
    if (const double score = chrf_score(count_chrf(output.text, {&reference, 1}));
        score > best_score) {
      best = &output;
      best_score = score;
    }
  }
  return best;
}

class Teaching : public TextTask {
 public:
  Teaching(TextTranslator& teacher, SourceReader& sources, std::string name)
      : teacher_(teacher), sources_(sources), name_(std::move(name)) {}

  const char* activity() const override { return "Translating"; }

  uint64_t skip(int64_t lines) override {
    InputPosition skipped;
    for (SourceLine line; lines-- > 0 && sources_.next(line);) skipped.add_to_hash(line.text);
    return skipped.hash;
  }

  Window read(const InputPosition& begin) override {
    Window window{begin, begin};
    for (SourceLine line; !window.is_full();) {
      window.is_last = !sources_.next(line);
      if (window.is_last) break;
      window.end.add_to_hash(line.text);
      add_line(line, window);
    }
    window.end.segments += std::ssize(window.segments);
    window.fraction_read = sources_.fraction_read();
    return window;
  }

  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control) const override {
    return teacher_.decode(window, control);
  }

  std::string format(const Window& window, std::span<const Hypotheses> results) const override {
    const std::vector<std::vector<LineOutput>> lines = teacher_.join(window, results);
    if (window.begin.lines == 0) check_teacher_translates(window, lines);
    std::string rows;
    LineExamples cut;
    for (size_t i = 0; i < lines.size(); ++i) {
      const LineOutput* best = best_of(lines[i], window.target_texts[i]);
      if (best == nullptr) {
        cut.add(window.begin.lines + i + 1);
      } else if (!best->text.empty()) {
        rows += row_of({window.lines[i].line, best->text}, PairFormat::kJsonLines);
      }
    }
    if (cut.count > 0) {
      log::info("  dropped {} whose translations all ran into the length limit ({})", cut.count,
                cut.describe());
    }
    return rows;
  }

 private:
  // A tag such as <BT> is for the student. A teacher that lacks it would copy it as markup.
  void add_line(const SourceLine& line, Window& window) {
    const std::string start = line.tag.empty() ? "" : line.tag + ' ';
    const bool is_shown =
        !line.tag.empty() && teacher_.models().front().tags().known.contains(line.tag);
    teacher_.add_line((is_shown ? start : "") + line.text, name_, ++window.end.lines, window);
    if (!is_shown) {
      window.lines.back().line.insert(0, start);
      window.lines.back().text_offset += std::ssize(start);
    }
    window.target_texts.push_back(line.reference);
  }

  // A teacher of another language, or of the other direction, does about as well as a copy.
  void check_teacher_translates(const Window& window,
                                std::span<const std::vector<LineOutput>> lines) const {
    constexpr double kPlainlyTranslated = 30, kLeastGain = 5;
    ChrfCounts taught, copied;
    for (size_t i = 0; i < lines.size(); ++i) {
      if (window.target_texts[i].empty()) continue;
      const std::span reference(&window.target_texts[i], 1);
      taught += count_chrf(lines[i].front().text, reference);
      copied += count_chrf(window.lines[i].line, reference);
    }
    if (taught.reference_totals.front() == 0 ||
        chrf_score(taught) >= std::min(kPlainlyTranslated, chrf_score(copied) + kLeastGain))
      return;
    teacher_.options().guard.refuse(
        "the teacher's translations of {} have a chrF of {:.1f}, and copies of the sources have "
        "{:.1f}: give a teacher for these languages, in this direction",
        name_, chrf_score(taught), chrf_score(copied));
  }

  TextTranslator& teacher_;
  SourceReader& sources_;
  std::string name_;
};

}  // namespace

bool teach(const DistilRequest& request, std::vector<Model> teachers, const Dataset& data,
           const DistilFolder& folder, TranslationRanks& ranks,
           const std::atomic<bool>& stop_requested) {
  std::optional<TextTranslator> teacher;
  ranks.together([&] {
    teacher.emplace(std::move(teachers),
                    TranslationOptions{.tag = request.tag,
                                       .prefix = request.prefix,
                                       .search = {.beam = request.beam, .n_best = request.beam},
                                       .uses_shortlist = false,
                                       .guard = request.guard});
  });
  size_t corpus = 0;
  const auto teach_from = [&](SourceReader& sources, const std::string& name) {
    const fs::path file = folder.taught_pairs(corpus++);
    std::optional<HeldOutput> held;
    ranks.on_first_rank([&] {
      if (!fs::exists(file)) held.emplace(file, Json::object());
    });
    if (ranks.broadcast(held ? "to do" : "").empty()) return true;
    log::info("The teacher translates {}, with a beam of {}", name, request.beam);
    Teaching task(*teacher, sources, name);
    return run_in_rounds(task, ranks, held ? &held->output() : nullptr, stop_requested);
  };

  Range pairs{0, 0};
  for (const CorpusCounts& part : data.training().parts()) {
    pairs = {pairs.end, pairs.end + part.pairs};
    const int64_t splices = request.splices.value_or(0);
    std::string name = fmt::format("{} of {}", data.training().names()[corpus], data.folder());
    if (splices > 0) name += fmt::format(" (with --splices {})", splices);
    if (!teach_from(*prepared_sources(data, pairs, splices), name)) return false;
  }
  return std::ranges::all_of(request.texts, [&](const std::string& text) {
    return teach_from(*text_sources(text), text);
  });
}

}  // namespace attend
