#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/guard.h"
#include "core/config/config.h"
#include "core/config/decoding_options.h"
#include "core/config/distil_request.h"
#include "core/config/train_request.h"
#include "data/filter/filter_options.h"
#include "data/text/sentence_reader.h"
#include "data/vocabulary/vocabularies.h"

// The commands that need LibTorch or MPI, and what each was told.
//
// Loading those libraries takes longer than most other commands do in all. So there are two
// programs, which read the command line with the same code. The `attend` that users call links
// neither library. For these commands it replaces itself with the engine, which links both.
namespace attend {

struct TrainArguments {
  TrainRequest request;
  std::optional<int64_t> workers;
  int64_t max_restarts = 0;
};

struct DistilArguments : TrainArguments {
  DistilRequest teaching;
};

struct DoctorArguments {
  TrainRequest request{.config = "base"};
};

struct BenchArguments {
  std::string config;
  std::vector<std::string> overrides;
  std::string data;
  int64_t vocabulary_size = kPapersPieces;
  std::optional<int64_t> workers;
  std::optional<int64_t> warm_up;
  std::optional<int64_t> steps;
  bool json = false;
};

struct SweepArguments {
  std::string sweep;
  std::vector<std::string> overrides;
  std::string data;
  std::string out;
  std::optional<int64_t> workers;
  std::optional<int64_t> index;  // of the one variation whose arguments are to be printed
  bool table_only = false;
  bool json = false;
};

// Where a command runs whose text ranks can share.
struct RanksRequest {
  std::string command;     // all options as text, which ranks compare
  RuntimeConfig hardware;  // only the device, precision and threads are set
  std::optional<int64_t> workers;
};

// What `attend translate` was told.
struct TranslationRequest : TranslationOptions, RanksRequest {
  std::vector<std::string> models;
  std::string input = "-";
  std::string output = "-";
  std::string to_score;  // --score: the file of translations to score; empty to translate
  std::optional<ParallelFiles> glossary;
  TextForm form = TextForm::kAny;
  bool by_token = false;
};

struct FilterRequest : FilterOptions, RanksRequest {};

struct ReportArguments {
  std::vector<std::string> runs;
  std::vector<std::string> sentences;
  std::string out = "report.html";
};

struct ImportArguments {
  std::string folder;  // or the model's file, or an archive
  std::string out;
  std::vector<std::string> vocabularies;  // one file for both sides, or one for each
  std::vector<std::string> segmenters;    // SentencePiece models: one for both, or one for each
  Guard guard;
};

struct ExportArguments {
  std::string model;
  std::string out;
  std::string format;  // empty for the one that suits the model
  bool is_int8 = false;
  Guard guard;
};

// attend --version, which asks the libraries for theirs.
struct VersionRequest {};

using EngineCommand =
    std::variant<TrainArguments, DistilArguments, DoctorArguments, BenchArguments, SweepArguments,
                 TranslationRequest, FilterRequest, ReportArguments, ImportArguments,
                 ExportArguments, VersionRequest>;

// Returns the exit status. The engine links engine/commands.cpp, which runs the command. `attend`
// links start_engine.cpp, which gives this process and its command line to the engine.
int run_in_engine(const EngineCommand& command);

}  // namespace attend
