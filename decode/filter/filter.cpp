#include "decode/filter/filter.h"

#include <cmath>

#include "core/base/activity.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_sample.h"
#include "data/prepare/parallel_text.h"
#include "data/prepare/survey_audit.h"
#include "decode/filter/filter_output.h"
#include "decode/filter/filter_report.h"
#include "decode/partial_folder.h"

namespace attend {
namespace {

using Reading = ParallelText::Reading;

// What FILE.partial holds. Its ResumableOutput has the scores, and never becomes FILE.
constexpr std::string_view kCopyOfPipe = "piped";
constexpr std::array kWorkOfFilter{ResumableOutput::kOwnNames[0], ResumableOutput::kOwnNames[1],
                                   kCopyOfPipe};

// A pair is dropped once it is some three times as likely bad as good. Even odds would be too
// strict, since the classifier has learned from the best pairs, and so distrusts a free
// translation.
constexpr Millis kDefaultThreshold = -1000;

std::optional<DropReason> reason_to_skip(const TextChunk& chunk, const TextChunk::Pair& pair) {
  if (pair.flaw != Flaw::kNone) return drop_reason_for(pair.flaw);
  const auto [source, target] = chunk.sentences(pair);
  return is_blank(source) || is_blank(target) ? std::optional(DropReason::kEmpty) : std::nullopt;
}

// A copy that the rules keep has nothing to be judged by. It gets even odds, and is kept.
PairScore score_of(const Findings& findings, const Calibration& calibration) {
  if (findings.noise) return {.reason = drop_reason_for(*findings.noise)};
  if (findings.rightly_stays_the_same) {
    return {.score = 0, .likeliest_fault = Fault::kHalfTranslated};
  }
  const auto [score, fault] = calibration.assess(findings.features);
  // The classifier tells those two from good pairs, but not from each other.
  return {.score = in_millis(score),
          .likeliest_fault = fault == Fault::kPartlyMisaligned ? Fault::kMisaligned : fault};
}

// Rank 0's part of the work.
class FilterJob {
 public:
  FilterJob(const FilterOptions& options, const std::atomic<bool>& stop_requested)
      : options_(options),
        stop_requested_(stop_requested),
        folder_(first_plain_output(options), kWorkOfFilter),
        text_({options.input, {}, options.keeps_noise}, folder_.path() / kCopyOfPipe) {}

  // Reads the corpus for the first time, and finds what an earlier command has scored of it.
  CorpusSurvey survey(std::span<const Model> models) {
    PairSample for_rules(CorpusRules::kPairsOfSample);
    PairSample sample(CorpusSurvey::kPairsOfSample);
    read("Reading", [&](const TextChunk& chunk) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        const auto [source, target] = chunk.sentences(pair);
        whole_.add_to_hash(source);
        whole_.add_to_hash(target);
        ++whole_.lines;
        if (reason_to_skip(chunk, pair)) continue;
        for_rules.offer(source, target);
        const SentencePair start = start_of({source, target});
        sample.offer(start.source, start.target);
      }
    });
    report_survey(text_, options_.guard);
    scores_.emplace(first_plain_output(options_), Json{{"input", Json::array({whole_.hash})},
                                                       {"models", checksums_of(models)},
                                                       {"--tag", options_.tag},
                                                       {"--keep-noise", options_.keeps_noise}});
    pairs_scored_ = scores_->resume([&](int64_t /*lines*/) { return whole_.hash; }).lines;
    folder_.keep(pairs_scored_ > 0);
    return {text_.tags_in_text(), for_rules.take_lines(), sample.take_lines()};
  }

  void finish(CorpusSurvey survey, SharedJudge& judge) {
    activity::begin(activity::Phase::kReadingText, 0);
    const Calibration calibration = calibrate(survey, judge, options_);
    survey = {};
    score_the_rest(judge, calibration);
    write(calibration);
    folder_.keep(false);
  }

  void note_stop() {
    if (scores_) scores_->finish(/*is_whole=*/false);
  }

 private:
  SentenceReader read_scores() const {
    return SentenceReader(scores_->text_so_far(), TextForm::kPlain);
  }

  void read(const std::string& activity, const std::function<void(TextChunk&)>& take) {
    text_.read(Reading::kNotLast, activity, [&](TextChunk chunk) {
      if (stop_requested_) throw StopRequested();
      activity::tick();
      take(chunk);
    });
  }

  void score_the_rest(SharedJudge& judge, const Calibration& calibration) {
    constexpr double kSecondsBetweenSaves = 0.5;
    int64_t pairs_read = 0;
    std::vector<TextChunk> round;
    std::string unsaved;
    Stopwatch since_saved;
    const auto save = [&] {
      scores_->write(std::exchange(unsaved, {}), {.lines = pairs_read, .hash = whole_.hash});
      pairs_scored_ = pairs_read;
      folder_.keep(true);
      since_saved.restart();
    };
    read("Scoring", [&](TextChunk& chunk) {
      pairs_read += std::ssize(chunk.pairs);
      if (pairs_read <= pairs_scored_) return;  // saves come between chunks
      activity::begin(activity::Phase::kReadingText, pairs_read);
      round.push_back(std::move(chunk));
      if (std::ssize(round) < judge.ranks() && pairs_read < whole_.lines) return;
      unsaved += scores_of(std::exchange(round, {}), judge, calibration);
      if (since_saved.seconds() >= kSecondsBetweenSaves) save();
    });
    if (pairs_read != whole_.lines) refuse_changed_input();
    save();
  }

  static std::string scores_of(const std::vector<TextChunk>& chunks, SharedJudge& judge,
                               const Calibration& calibration) {
    std::vector<QuestionRun> runs;
    for (const TextChunk& chunk : chunks) {
      QuestionRun& run = runs.emplace_back();
      for (const TextChunk::Pair& pair : chunk.pairs) {
        if (!reason_to_skip(chunk, pair)) run.push_back({chunk.sentences(pair)});
      }
    }
    const std::vector<Findings> findings = judge.examine(runs);
    std::string lines;
    for (auto next = findings.begin(); const TextChunk& chunk : chunks) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        const std::optional<DropReason> skipped = reason_to_skip(chunk, pair);
        lines +=
            (skipped ? PairScore{.reason = *skipped} : score_of(*next++, calibration)).as_line();
      }
    }
    return lines;
  }

  void check_enough_is_kept(int64_t kept) {
    if (5 * kept >= whole_.lines || options_.output.empty()) return;
    folder_.keep(options_.guard.is_forced);
    options_.guard.refuse(
        "only {} of the {} pairs of {} would be kept: see that the files are the right ones. With "
        "--scores and no --output, filter shows why",
        kept, whole_.lines, options_.input.name());
  }

  Threshold threshold_for(const ScoreCounts& counts) {
    if (!options_.share_to_keep) {
      check_enough_is_kept(counts.between(kDefaultThreshold, INT32_MAX));
      return {kDefaultThreshold};
    }
    const int64_t wanted = std::llround(*options_.share_to_keep * whole_.lines);
    if (wanted > counts.scored()) {
      log::info("--keep asks for {} pairs, but the rules leave only {}", wanted, counts.scored());
    }
    return counts.keeping(wanted);
  }

  void write(const Calibration& calibration) {
    activity::begin(activity::Phase::kWritingText, 0);
    ScoreCounts counts;
    std::string line;
    for (SentenceReader scores = read_scores(); scores.next(line);)
      counts.add(PairScore::of_line(line).score);
    Threshold threshold = threshold_for(counts);

    FilterOutput output(options_);
    FilterReport report;
    InputPosition written;
    SentenceReader scores = read_scores();
    read("Writing", [&](const TextChunk& chunk) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        if (!scores.next(line)) refuse_changed_input();
        const PairScore score = PairScore::of_line(line);
        const bool is_kept = score.score > threshold.score ||
                             (score.score == threshold.score && threshold.ties-- > 0);
        const SentencePair text = chunk.sentences(pair);
        for (const Side side : kSides) written.add_to_hash(text[side]);
        output.add(text, score.score, is_kept);
        report.add(score, is_kept, pair.line, text);
      }
    });
    if (written.hash != whole_.hash) refuse_changed_input();
    output.publish();
    log::info("{} pairs, from {}", whole_.lines, options_.input.name());
    report.log(counts, threshold.score, calibration);
    log::info("Kept {} of {} pairs ({:.1f}%), in {}", report.kept(), whole_.lines,
              100.0 * report.kept() / whole_.lines, format_duration(stopwatch_.seconds()));
  }

  [[noreturn]] void refuse_changed_input() {
    folder_.keep(false);
    throw InputError("{} changed while it was being filtered: run the command again",
                     options_.input.name());
  }

  const FilterOptions& options_;
  const std::atomic<bool>& stop_requested_;
  Stopwatch stopwatch_;
  PartialFolder folder_;
  ParallelText text_;
  InputPosition whole_;  // the number of all pairs, and their hash
  std::optional<ResumableOutput> scores_;
  int64_t pairs_scored_ = 0;  // and saved
};

}  // namespace

bool filter_corpus(const FilterOptions& options, std::vector<Model> models, TranslationRanks& ranks,
                   const std::atomic<bool>& stop_requested) {
  std::optional<FilterJob> job;
  bool was_stopped = false;
  const auto unless_stopped = [&](const auto& work) {
    try {
      work();
    } catch (const StopRequested&) {
      was_stopped = true;
      job->note_stop();
    }
  };
  const auto has_stopped = [&] { return !ranks.broadcast(was_stopped ? "stopped" : "").empty(); };

  activity::begin(activity::Phase::kReadingText, 0);
  CorpusSurvey survey;
  ranks.on_first_rank([&] {
    job.emplace(options, stop_requested);
    unless_stopped([&] { survey = job->survey(models); });
  });
  if (has_stopped()) return false;
  survey = broadcast(std::move(survey), ranks);

  std::optional<PairJudge> own;
  ranks.together([&] { own.emplace(survey, std::move(models), options); });
  for (size_t i = 0; i < options.models.size(); ++i) {
    const Side reads = own->models()[i].reads();
    log::info("{} translates from the {}s to the {}s", options.models[i], name_of(reads),
              name_of(other(reads)));
  }
  ranks.together([&] {
    SharedJudge judge(*own, ranks, stop_requested);
    if (ranks.rank() > 0) return judge.serve();
    unless_stopped([&] { job->finish(std::move(survey), judge); });
  });
  return !has_stopped();
}

}  // namespace attend
