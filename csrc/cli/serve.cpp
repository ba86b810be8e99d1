#include "csrc/cli/serve.h"

#include <fmt/chrono.h>
#include <sys/resource.h>

#include <thread>

#include "csrc/cli/interruption.h"
#include "csrc/cli/serving_options.h"
#include "csrc/cli/with_config.h"
#include "csrc/server/server.h"

namespace ws::cli {
namespace {

void declare_options(CLI::App& app, server::Options& options) {
  lay_out_help(app,
               "Examples:\n"
               "  whisper_static serve --model small\n"
               "  curl localhost:8000/v1/audio/transcriptions -F file=@talk.mp3 -F response_format=srt\n"
               "  WHISPER_STATIC_API_KEY=secret whisper_static serve --config tuned.json --host 0.0.0.0");
  declare_serving(app, options.serving);

  app.option_defaults()->group("Address");
  app.add_option("--host", options.host, "Default: 127.0.0.1. Any but loopback needs one of the key options")
      ->option_text("ADDRESS");
  app.add_option("--port", options.port, "Default: 8000; 0 takes a free one")
      ->check(within(0, 65535))
      ->option_text("N");
  CLI::Option* key =
      app.add_option("--api-key", options.api_key, "What clients must send; or set WHISPER_STATIC_API_KEY")
          ->envname("WHISPER_STATIC_API_KEY")
          ->option_text("KEY");
  app.add_flag("--no-api-key", options.open_to_all, "Let in anyone who can reach the address")->excludes(key);

  app.option_defaults()->group("Limits");
  const auto add_limit = [&](const std::string& flag, auto& limit, double least, double most, const char* help) {
    app.add_option(flag, limit, fmt::format("{}; default: {}", help, limit))
        ->check(within(least, most))
        ->option_text("N");
  };
  add_limit("--max-upload-mb", options.max_upload_mb, 0.001, 1e6, "Larger files get 413");
  add_limit("--max-audio-sec", options.max_audio_seconds, 1, 1e9, "Longer audio gets 413");
  add_limit("--max-queue", options.max_queue, 1, 10'000, "Requests in progress; more get 429");
  add_limit("--client-timeout-sec", options.client_timeout_seconds, 0.1, 86'400, "How long a client may stall");

  app.option_defaults()->group("Execution");
  whisper_static::ModelOptions& model = options.serving.model;
  const auto add_count = [&](const std::string& flag, int& count, int most, const char* help) {
    app.add_option(flag, count, help)->check(within(1, most))->option_text("N");
  };
  add_count("--threads", model.threads, whisper_static::ModelOptions::kMostThreads,
            "Default: the physical cores that this process may use");
  add_count("--batch-size", model.batch_size, kMostBatchSize,
            "Windows decoded at once; the default suits the free memory");
  add_count("--encoder-batch-size", model.encoder_batch_size, kMostBatchSize,
            "Of those, the most in one pass of the encoder");
}

// A request holds three descriptors, and the usual soft limit is 1024.
void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void log_line(const std::string& line) {
  std::fputs(
      fmt::format("{:%FT%TZ} {}\n", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()), line)
          .c_str(),
      stderr);
}

}  // namespace

int run_serve(const std::vector<std::string>& arguments) {
  CLI::App app("Serves OpenAI's audio API, and a page for browsers.", "whisper_static serve");
  server::Options options{.log = log_line};
  declare_options(app, options);
  try {
    parse_with_config(app, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  // An unset shell variable must not open the door.
  if (app.count("--api-key") > 0 && options.api_key.empty()) throw std::runtime_error("--api-key is empty");

  allow_many_files();
  const server::Server server(options);
  const Interruption interruption;
  const bool is_ipv6 = options.host.find(':') != std::string::npos;
  log_line(fmt::format("serving {} ({}) at http://{}:{}", options.serving.model.model, server.description(),
                       is_ipv6 ? "[" + options.host + "]" : options.host, server.port()));
  while (!interruption.came()) {
    if (server.has_failed())
      throw std::runtime_error("the device has failed or the port was lost, so nothing more can be served");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  log_line("stopping once the accepted requests are answered; the same signal again ends it at once");
  return 0;
}

}  // namespace ws::cli
