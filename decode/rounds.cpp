#include "decode/rounds.h"

#include <algorithm>
#include <cmath>

#include "core/base/activity.h"
#include "core/base/arithmetic.h"
#include "core/base/log.h"
#include "core/base/progress.h"

namespace attend {

// What travels between the ranks, as MessagePack.
static void to_json(Json& json, const AttentionLink& link) {
  json = {link.source, link.target, link.weight};
}

static void from_json(const Json& json, AttentionLink& link) {
  link = {json[0], json[1], json[2]};
}

static void to_json(Json& json, const Hypothesis& one) {
  json = {one.tokens, one.log_probability, one.score, one.by_token, one.is_cut, one.links};
}

static void from_json(const Json& json, Hypothesis& one) {
  one = {json[0].get<TokenIds>(), json[1], json[2], json[3].get<std::vector<float>>(), json[4]};
  json[5].get_to(one.links);
}

static void to_json(Json& json, const Window& window) {
  json = {window.begin.lines, window.begin.segments, window.segments, window.targets,
          window.is_aligned};
}

static void from_json(const Json& json, Window& window) {
  window.begin = {json[0], json[1]};
  json[2].get_to(window.segments);
  json[3].get_to(window.targets);
  json[4].get_to(window.is_aligned);
}

namespace {

using activity::Phase;
using Results = std::vector<std::vector<Hypotheses>>;  // [windows, segments]

class Rounds {
 public:
  Rounds(TextTask& task, TranslationRanks& ranks, TextOutput* output,
         const std::atomic<bool>& stop_requested)
      : task_(task),
        ranks_(ranks),
        output_(output),
        stop_requested_(stop_requested),
        progress_(task.activity()) {}

  bool run() {
    activity::begin(Phase::kReadingText, 0);
    ranks_.on_first_rank(
        [&] { done_ = output_->resume(std::bind_front(&TextTask::skip, &task_)); });
    for (std::vector<Window> windows = next_windows(); !windows.empty(); windows = next_windows()) {
      activity::begin(Phase::kDecoding, windows.front().begin.lines);
      Results results = decode_own_share(windows);
      gather(results);
      activity::begin(Phase::kWritingText, windows.front().begin.lines);
      ranks_.on_first_rank([&] { write(windows, results); });
    }
    ranks_.on_first_rank([&] { output_->finish(is_whole_); });
    return !ranks_.broadcast(is_whole_ ? "whole" : "").empty();
  }

 private:
  // None at the end, or after a stop.
  std::vector<Window> next_windows() {
    std::vector<Window> windows;
    activity::begin(Phase::kReadingText, done_.lines);
    ranks_.on_first_rank([&] {
      if (is_whole_ || is_stopping_) return;
      do {
        windows.push_back(task_.read(windows.empty() ? done_ : windows.back().end));
      } while (!windows.back().is_last && std::ssize(windows) < ceil_div(ranks_.size(), 2));
    });
    if (ranks_.size() == 1) return windows;
    const std::string bytes = ranks_.broadcast(packed(windows));
    return ranks_.rank() == 0 ? windows : Json::from_msgpack(bytes).get<std::vector<Window>>();
  }

  // Each batch goes to the rank with the least work so far, which all of them can tell.
  Results decode_own_share(const std::vector<Window>& windows) {
    std::vector<double> loads(ranks_.size());
    const auto takes = [&](double cost) {
      const auto idlest = std::ranges::min_element(loads);
      *idlest += cost;
      return idlest - loads.begin() == ranks_.rank();
    };
    Results results;
    for (const Window& window : windows) {
      const auto show = [&](double share) { show_progress(window, share); };
      results.push_back(task_.decode(window, {takes, show, &stop_requested_}));
      fraction_decoded_ = window.fraction_read;
    }
    return results;
  }

  void show_progress(const Window& window, double share) {
    if (ranks_.rank() > 0) return;
    const auto lines = static_cast<int64_t>(std::lerp(window.begin.lines, window.end.lines, share));
    std::optional<double> fraction = window.is_last ? 1.0 : window.fraction_read;
    if (fraction) {
      const double at_begin = *fraction * window.begin.lines / window.end.lines;
      fraction = std::lerp(fraction_decoded_.value_or(at_begin), *fraction, share);
    }
    progress_.update(fmt::format("{} lines", lines), fraction);
  }

  // On rank 0, adds what the others have decoded.
  void gather(Results& results) {
    is_stopping_ = stop_requested_;
    if (ranks_.size() == 1) return;
    Json found = Json::array();
    for (size_t window = 0; ranks_.rank() > 0 && window < results.size(); ++window) {
      for (size_t segment = 0; segment < results[window].size(); ++segment) {
        if (!results[window][segment].empty())
          found.push_back({window, segment, results[window][segment]});
      }
    }
    for (const std::string& bytes : ranks_.gather(packed({is_stopping_, std::move(found)}))) {
      const Json message = Json::from_msgpack(bytes);
      is_stopping_ = is_stopping_ || message[0].get<bool>();
      for (const Json& entry : message[1]) {
        entry[2].get_to(results[entry[0].get<size_t>()][entry[1].get<size_t>()]);
      }
    }
  }

  // Up to the first window that a stop has left unfinished.
  void write(const std::vector<Window>& windows, const Results& results) {
    for (size_t i = 0; i < windows.size(); ++i) {
      if (std::ranges::any_of(results[i], &Hypotheses::empty)) return;
      const std::string text = task_.format(windows[i], results[i]);
      log::show_status_line("");
      output_->write(text, done_ = windows[i].end);
      is_whole_ = windows[i].is_last;
    }
  }

  TextTask& task_;
  TranslationRanks& ranks_;
  TextOutput* output_;
  const std::atomic<bool>& stop_requested_;
  // Only rank 0 uses the members from here on.
  Progress progress_;
  std::optional<double> fraction_decoded_;
  InputPosition done_;
  bool is_stopping_ = false;
  bool is_whole_ = false;
};

}  // namespace

bool run_in_rounds(TextTask& task, TranslationRanks& ranks, TextOutput* output,
                   const std::atomic<bool>& stop_requested) {
  return Rounds(task, ranks, output, stop_requested).run();
}

}  // namespace attend
