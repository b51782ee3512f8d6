// The only file that knows CLI11.
#include "cli/flags.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "build_config.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "core/text.h"
#include "core/verdict.h"

namespace podium::cli {
namespace {

CLI::Validator number_within(double least, double most, bool whole) {
  return {[=](const std::string& text) -> std::string {
            const auto value = parse_number(text);
            const bool plain = text.find_first_not_of("0123456789") == std::string::npos &&
                               (text.size() == 1 || text[0] != '0');
            if (value && *value >= least && *value <= most && (plain || !whole)) return "";
            return fmt::format("'{}' is not a {}number from {} to {}", text, whole ? "whole " : "",
                               least, most);
          },
          ""};
}

// Where a path was forgotten, the next flag would be taken for it. Free text may look like a flag.
CLI::Validator no_flag_of(const CLI::App& app) {
  return {[&app](const std::string& text) -> std::string {
            if (!text.starts_with("--") || !app.get_option_no_throw(text.substr(0, text.find('='))))
              return "";
            return fmt::format("it needs a path, and {} is a flag", text);
          },
          ""};
}

// Reads a command line that was refused again, heeding only the flags that name reports.
void find_reports(int argc, char** argv, Options& options) {
  CLI::App app;
  app.allow_extras()->set_help_flag();
  std::vector<std::pair<const CLI::Option*, std::string*>> reports;
  for (const auto& [names, file] : {std::pair{"--json", &options.json},
                                    {"-o,--output", &options.output},
                                    {"--trace", &options.trace},
                                    {"--html", &options.html},
                                    {"--markdown", &options.markdown},
                                    {"--junit", &options.junit}})
    reports.emplace_back(app.add_option(names), file);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError&) {  // NOLINT(bugprone-empty-catch): what it has read will do
  }
  for (const auto& [option, file] : reports) {
    if (!option->results().empty()) *file = option->results().back();
  }
  for (const std::string& word : app.remaining())
    options.paths.insert(options.paths.end(), {word, word.substr(word.find('=') + 1)});
}

}  // namespace

Flag Flag::required() { return Flag(option_->required()); }
Flag Flag::count(int least, int most) { return Flag(option_->expected(least, most)); }
Flag Flag::existing_folder() { return Flag(option_->check(CLI::ExistingDirectory)); }
Flag Flag::existing_path() { return Flag(option_->check(CLI::ExistingPath)); }

Flag Flag::number(double least, double most) {
  return Flag(option_->check(number_within(least, most, false)));
}

Flag Flag::whole_number(double least, double most) {
  return Flag(option_->check(number_within(least, most, true)));
}

Flag Flag::one_of(const std::vector<std::string>& choices) {
  return Flag(option_->transform(CLI::IsMember(choices, CLI::ignore_case)));
}

template <class T>
Flag Flags::option(const char* names, T& target, const char* value, const char* description) {
  const bool is_named = names[0] == '-';
  CLI::Option* const added =
      app_.add_option(names, target, description)
          ->type_name(value)
          ->allow_extra_args(!is_named && CLI::detail::is_mutable_container<T>::value);
  const std::string_view kind = value;
  if (is_named && (kind == "FILE" || kind == "FOLDER")) added->check(no_flag_of(app_));
  return Flag(added);
}

Flags& Flags::flag(const char* names, bool& target, const char* description) {
  app_.add_flag(names, target, description);
  return *this;
}

Flags& Flags::hidden() {
  app_.group("");
  return *this;
}

Flags& Flags::json_by_default(const char* file) {
  app_.callback([&json = options.json, file] {
    if (json.empty()) json = file;
  });
  return json();
}

Flags Commands::add(const char* name, const char* description,
                    std::function<int(const Options&)> command) {
  CLI::App& app = *app_.add_subcommand(name, description);
  app.preparse_callback([&options = options_, name, command = std::move(command)](std::size_t) {
    options.command = name;
    options.run = command;
  });
  return {app, options_};
}

Commands Commands::group(const char* name, const char* description) {
  return {*app_.add_subcommand(name, description)->require_subcommand(1), options_};
}

std::optional<int> parse_arguments(int argc, char** argv, Options& options) {
  CLI::App app("Podium checks, times and ranks GPU kernels as a competition leaderboard would.",
               "podium");
  app.set_version_flag("--version", std::string("podium ") + build_config::kVersion);
  app.require_subcommand(1);
  Commands commands(app, options);
  declare_all(commands);
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (argc == 1) {
      print_diagnostic(app.help());
    } else if (app.get_subcommands().empty()) {
      print_error(fmt::format("unknown command '{}'; {}", argv[1], suggest(argv[1], names)));
    } else {
      print_error(fmt::format("{}; see podium {} --help", error.what(),
                              app.get_subcommands()[0]->get_name()));
    }
    find_reports(argc, argv, options);
    return exit_status::kBadInput;
  }
}

template Flag Flags::option(const char*, std::string&, const char*, const char*);
template Flag Flags::option(const char*, std::vector<std::string>&, const char*, const char*);
template Flag Flags::option(const char*, double&, const char*, const char*);
template Flag Flags::option(const char*, std::int64_t&, const char*, const char*);
template Flag Flags::option(const char*, std::size_t&, const char*, const char*);
template Flag Flags::option(const char*, std::optional<double>&, const char*, const char*);
template Flag Flags::option(const char*, std::optional<int>&, const char*, const char*);
template Flag Flags::option(const char*, std::optional<std::uint64_t>&, const char*, const char*);

}  // namespace podium::cli
