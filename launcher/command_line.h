#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

// A narrow front on CLI11, whose header would add ten seconds to the compiling of every command.
namespace attend {

class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}

  Argument& required();
  Argument& range(double low, double high);
  Argument& one_of(const std::vector<std::string>& choices);
  Argument& excludes(const Argument& other);
  Argument& needs(const Argument& other);
  Argument& shown_as(const std::string& placeholder);  // in --help: "SRC TGT"

 private:
  CLI::Option* option_;
};

class Command {
 public:
  explicit Command(CLI::App* app, std::function<int()>* chosen) : app_(app), chosen_(chosen) {}

  // An option if `name` starts with "--", else a positional argument. A bool is a flag. `value`
  // holds the default. command_line.cpp lists the types.
  template <class T>
  Argument add(const std::string& name, T& value, const std::string& help);

  // What to run if this command is chosen. Returns the exit status.
  void on_run(std::function<int()> action);

 private:
  CLI::App* app_;
  std::function<int()>* chosen_;
};

class CommandLine {
 public:
  explicit CommandLine(const std::function<std::string()>& version);
  ~CommandLine();

  Command add_command(const std::string& name, const std::string& summary,
                      const std::string& example);

  std::map<std::string, std::vector<std::string>> options_by_command() const;

  // Runs the chosen command, or prints the help or the version. Throws an InputError on bad usage.
  int run(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
  std::function<int()> chosen_;
};

}  // namespace attend
