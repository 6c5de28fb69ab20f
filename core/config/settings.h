#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.h"

namespace attend {

// One field of a Config, as users name and write it.
struct Setting {
  std::string key;       // "model.d_model"
  std::string expected;  // "a whole number from 1 to 65536"
  std::string help;
  // Parses a value into the field. Returns false, and changes nothing, if it is not as `expected`.
  std::function<bool(std::string_view)> set;
  // Returns the field's present value, in a form that set() takes.
  std::function<std::string()> text;
  Effect effect = Effect::kNone;
};

// All settings, in the manual's order. Each reads and writes a field of `config`, which must
// outlive it.
std::vector<Setting> settings_of(Config& config);

// Takes 25000, 25_000, +25000 and 2.5e4 alike. Every range of a setting is exact in a double.
std::optional<double> parse_number(std::string_view written);

// Two keys that say one thing in two ways. Setting one key unsets an inherited value of the other,
// so `train.epochs=12` is not cut short by a recipe's `train.steps`.
struct Alternatives {
  std::string_view first;
  std::string_view second;
  std::string_view lifted;  // the value that means "not set"
};

inline constexpr Alternatives kAlternatives[] = {
    {"train.steps", "train.epochs", "0"},
    {"train.steps", "train.minutes", "0"},
    {"train.epochs", "train.minutes", "0"},
    {"train.lr_scale", "train.peak_lr", "auto"},
    {"checkpoint.every_steps", "checkpoint.every_epochs", "0"},
};

}  // namespace attend
