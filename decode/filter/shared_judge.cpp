#include "decode/filter/shared_judge.h"

#include "core/base/json_file.h"

namespace attend {
namespace {

constexpr int kNone = -1;

Json rows_of(std::span<const Question> questions) {
  Json rows = Json::array();
  for (const auto& [pair, half] : questions)
    rows.push_back({pair.source, pair.target, half.value_or(kNone)});
  return rows;
}

// They view the text of `rows`.
std::vector<Question> questions_in(const Json& rows) {
  std::vector<Question> questions;
  for (const Json& row : rows) {
    questions.push_back(
        {{row[0].get_ref<const std::string&>(), row[1].get_ref<const std::string&>()}});
    if (row[2] != kNone) questions.back().half = row[2].get<int>();
  }
  return questions;
}

Json rows_of(std::span<const Findings> all) {
  Json rows = Json::array();
  for (const auto& [noise, stays_the_same, features] : all) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(features.data());
    rows.push_back({noise ? static_cast<int>(*noise) : kNone, stays_the_same,
                    Json::binary({bytes, bytes + features.size() * sizeof(float)})});
  }
  return rows;
}

Findings findings_in(const Json& row) {
  const std::vector<uint8_t>& bytes = row[2].get_binary();
  Findings findings{.rightly_stays_the_same = row[1],
                    .features = Features(bytes.size() / sizeof(float))};
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(findings.features.data()));
  if (row[0] != kNone) findings.noise = static_cast<Noise>(row[0].get<int>());
  return findings;
}

}  // namespace

// An empty message dismisses the others.
SharedJudge::~SharedJudge() {
  if (ranks_.rank() == 0) ranks_.broadcast("");
}

std::vector<Findings> SharedJudge::examine(std::span<const QuestionRun> runs) {
  std::vector<Findings> all;
  for (size_t first = 0; first < runs.size(); first += ranks()) {
    if (stop_requested_) throw StopRequested();
    examine_round(runs.subspan(first, std::min<size_t>(ranks(), runs.size() - first)), all);
  }
  return all;
}

// Rank n takes run n. Each run is packed by itself, so that a rank unpacks only its own.
void SharedJudge::examine_round(std::span<const QuestionRun> runs, std::vector<Findings>& all) {
  Json packed_runs = Json::array();
  for (size_t rank = 1; rank < static_cast<size_t>(ranks()); ++rank) {
    packed_runs.push_back(
        Json::binary(Json::to_msgpack(rank < runs.size() ? rows_of(runs[rank]) : Json::array())));
  }
  ranks_.broadcast(packed(packed_runs));
  std::exception_ptr own_failure;  // waits until the others have answered
  try {
    std::ranges::move(own_.examine(runs.front()), std::back_inserter(all));
  } catch (const std::exception&) {
    own_failure = std::current_exception();
  }
  const std::vector<std::string> answers = ranks_.gather("");
  if (own_failure) std::rethrow_exception(own_failure);
  for (const std::string& bytes : std::span(answers).subspan(1)) {
    const Json answer = Json::from_msgpack(bytes);
    if (answer.contains("stop")) throw StopRequested();
    if (answer.contains("bad_input"))
      throw InputError("{}", answer["bad_input"].get<std::string>());
    if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
    for (const Json& row : answer) all.push_back(findings_in(row));
  }
}

std::string SharedJudge::answer(std::span<const Question> run) {
  if (stop_requested_) return packed({{"stop", true}});
  try {
    return packed(rows_of(own_.examine(run)));
  } catch (const std::exception& error) {
    return packed(
        {{exit_status_of(error) == kBadInput ? "bad_input" : "error", message_of(error)}});
  }
}

void SharedJudge::serve() {
  for (std::string bytes = ranks_.broadcast(""); !bytes.empty(); bytes = ranks_.broadcast("")) {
    const Json rows = Json::from_msgpack(Json::from_msgpack(bytes)[ranks_.rank() - 1].get_binary());
    ranks_.gather(answer(questions_in(rows)));
  }
}

CorpusSurvey broadcast(CorpusSurvey survey, TranslationRanks& ranks) {
  if (ranks.size() == 1) return survey;
  const std::string bytes =
      ranks.broadcast(packed(Json::array({survey.tags, survey.lines_for_rules, survey.lines})));
  if (ranks.rank() == 0) return survey;
  const Json parts = Json::from_msgpack(bytes);
  return {parts[0], parts[1], parts[2]};
}

}  // namespace attend
