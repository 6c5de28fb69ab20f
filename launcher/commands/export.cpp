#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_export(CLI::App& command) {
  command.description("Writes a model for transformers, CTranslate2, Marian or Firefox.");
  command.footer("Example:\n  attend export model --out marian-model");
  const auto arguments = std::make_shared<ExportArguments>();
  command.add_option("model", arguments->model, "A checkpoint, an averaged model or a run")
      ->required();
  command.add_option("--out", arguments->out, "A new folder")->required()->option_text("DIR");
  command
      .add_option(
          "--format", arguments->format,
          "ctranslate2: its own folder; transformers: a MarianMTModel, or with pre-norm a Pegasus; "
          "marian: a MarianMTModel or nothing; marian-npz: for Marian itself; bergamot: in 8 bits, "
          "for Firefox's engine; safetensors: any "
          "model, under attend's names. "
          "By default transformers, or else a format whose program can run the model")
      ->check(CLI::IsMember(
          {"ctranslate2", "transformers", "marian", "marian-npz", "bergamot", "safetensors"}))
      ->option_text("FORMAT");
  command.add_flag("--int8", arguments->is_int8, "For CTranslate2, with the matrices in 8 bits");
  add_force_flag(command, arguments->guard,
                 "Write a model that the other program will translate otherwise with");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
