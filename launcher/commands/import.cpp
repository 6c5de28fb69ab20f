#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_import(CLI::App& command) {
  command.description("Reads a model of Marian, fairseq or transformers.");
  command.footer("Example:\n  attend import opus-mt-en-de --out model");
  const auto arguments = std::make_shared<ImportArguments>();
  command
      .add_option("model", arguments->folder,
                  "Marian's .npz or .bin, fairseq's .pt, or a folder or an archive: of OPUS-MT, of "
                  "Mozilla, of "
                  "transformers or of attend export")
      ->required();
  command
      .add_option("--vocab", arguments->vocabularies,
                  "Marian's vocabularies or fairseq's dictionaries; by default those beside it")
      ->expected(1, 2)
      ->option_text("SRC [TGT]");
  command
      .add_option(
          "--segmenter", arguments->segmenters,
          "The SentencePiece models that its text was split with, so that it takes plain text")
      ->expected(1, 2)
      ->option_text("SRC [TGT]");
  add_force_flag(command, arguments->guard, "Take a vocabulary that does not fit the model");
  command.add_option("--out", arguments->out, "A new folder for the model")
      ->required()
      ->option_text("MODEL");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
