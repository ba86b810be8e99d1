#include "csrc/server/server.h"

#include <fmt/format.h>

#include <thread>

#include "csrc/server/access.h"
#include "csrc/server/metrics.h"
#include "csrc/server/page.h"
#include "csrc/server/replies.h"
#include "csrc/server/transcription_route.h"

namespace ws::server {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int kSpareConnections = 1024;  // that are idle, or being refused

struct Route {
  std::string_view path;  // a closing slash, after more than nothing, stands for all below it
  bool takes_audio = false;
  bool is_public = false;

  bool matches(const std::string& given) const {
    return path.size() > 1 && path.ends_with('/') ? given.starts_with(path) : given == path;
  }
};

constexpr Route kTranscriptions{"/v1/audio/transcriptions", true};
constexpr Route kTranslations{"/v1/audio/translations", true};
constexpr Route kModels{"/v1/models"};
constexpr Route kModel{"/v1/models/"};
constexpr Route kMetrics{"/metrics"};
constexpr Route kHealth{.path = "/health", .is_public = true};
constexpr Route kHome{.path = "/", .is_public = true};
constexpr std::array kRoutes = {kTranscriptions, kTranslations, kModels, kModel, kMetrics, kHealth, kHome};

void refuse(Response& response, const Refusal& given) {
  Exchange& exchange = Listener::exchange();
  const Refusal refusal =
      exchange.connection.has_timed_out() ? Refusal(408, "timeout", "the request came too slowly") : given;
  exchange.fault = refusal.status == 500 ? refusal.what() : refusal.code;
  response.status = refusal.status;
  response.set_content(error_body(refusal), kJsonType);
  if (refusal.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (refusal.status == 429 || refusal.status == 503) response.set_header("Retry-After", "1");
}

void refuse(Response& response, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Refusal& refusal) {
    refuse(response, refusal);
  } catch (const std::exception& error) {
    refuse(response, Refusal(500, "server_error", error.what()));
  }
}

Options checked(Options options) {
  check_exposure(options);
  return options;
}

}  // namespace

class Server::State {
 public:
  explicit State(Options given)
      : options_(checked(std::move(given))),
        office_(options_.max_queue),
        listener_(options_.max_queue + kSpareConnections, Seconds(options_.client_timeout_seconds),
                  [this](const Exchange& exchange) { record(exchange); }),
        port_(listener_.bind(options_.host, options_.port)),
        transcriber_(options_.serving.model_options()) {
    add_checks();
    add_routes();
    thread_ = std::jthread([this] { listener_.listen_after_bind(); });
    listener_.wait_until_ready();
  }

  ~State() {
    office_.close();
    listener_.close();
  }

  int port() const { return port_; }
  std::string description() const { return transcriber_.description(); }
  bool has_failed() const { return transcriber_.has_failed() || !listener_.is_running(); }

 private:
  // All that can be refused before the body is read.
  void screen(const Request& request, Response& response) const {
    const auto* route = std::ranges::find_if(kRoutes, [&](const Route& known) { return known.matches(request.path); });
    if (route == kRoutes.end()) {
      throw Refusal(404, "unknown_url",
                    fmt::format("there is no {:.100}; audio goes to {}", request.path, kTranscriptions.path));
    }
    Listener::exchange().route = route->path;
    if (route->takes_audio ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
      response.set_header("Allow", route->takes_audio ? "POST" : "GET, HEAD");
      throw Refusal(405, "method_not_allowed",
                    fmt::format("{} takes {}", route->path, response.get_header_value("Allow")));
    }
    if (route->is_public) return;
    check_access(options_, {request.get_header_value("Authorization"), request.get_header_value("Host"),
                            request.get_header_value("Origin")});
    if (!route->takes_audio) return;
    check_form_headers(request, options_);
    office_.check();
  }

  // httplib does not always catch what these handlers throw.
  bool passes(const Request& request, Response& response) const {
    try {
      screen(request, response);
      return true;
    } catch (const Refusal& refusal) {
      refuse(response, refusal);
      return false;
    }
  }

  void add_checks() {
    listener_.set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    listener_.set_pre_routing_handler([this](const Request& request, Response& response) {
      return passes(request, response) ? Listener::HandlerResponse::Unhandled : Listener::HandlerResponse::Handled;
    });
    listener_.set_expect_100_continue_handler([this](const Request& request, Response& response) {
      return passes(request, response) ? 100 : response.status;
    });
    listener_.set_exception_handler(
        [](const Request&, Response& response, const std::exception_ptr& failure) { refuse(response, failure); });
    listener_.set_error_handler([](const Request&, Response& response) {
      if (!response.body.empty()) return;
      refuse(response, Refusal(response.status, "invalid_request",
                               fmt::format("the request is not HTTP that this server takes ({})",
                                           httplib::status_message(response.status))));
    });
  }

  void add_routes() {
    using whisper_static::Task;
    const std::vector<std::string> names = model_names(options_.serving);
    listener_.Post(std::string(kTranscriptions.path),
                   TranscriptionRoute{options_, office_, transcriber_, Task::kTranscribe, names});
    listener_.Post(std::string(kTranslations.path),
                   TranscriptionRoute{options_, office_, transcriber_, Task::kTranslate, names});
    const int64_t created = std::time(nullptr);
    listener_.Get(std::string(kModels.path), [=](const Request&, Response& response) {
      response.set_content(model_list_body(names, created), kJsonType);
    });
    listener_.Get(std::string(kModel.path) + ".{0,200}", [=](const Request& request, Response& response) {
      const std::string name = request.path.substr(kModel.path.size());
      check_model(name, names);
      response.set_content(model_body(name, created), kJsonType);
    });
    listener_.Get(std::string(kMetrics.path), [this](const Request&, Response& response) {
      response.set_content(metrics_.format(office_.taken(), options_.max_queue),
                           "text/plain; version=0.0.4; charset=utf-8");
    });
    listener_.Get(std::string(kHealth.path), [this](const Request&, Response& response) {
      office_.check_open();
      response.set_content(R"({"status":"ok"})", kJsonType);
    });
    listener_.Get(std::string(kHome.path), [](const Request&, Response& response) {
      response.set_header("Content-Security-Policy",
                          "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                          "connect-src 'self'; img-src data:; frame-ancestors 'none'");
      response.set_content(kPage.data(), kPage.size(), "text/html; charset=utf-8");
    });
  }

  void record(const Exchange& exchange) {
    const bool takes_audio = exchange.route == kTranscriptions.path || exchange.route == kTranslations.path;
    const bool succeeded = exchange.status < 400;
    if (takes_audio && succeeded) metrics_.count_transcript(exchange.duration.count(), exchange.audio_seconds);
    metrics_.count_request(exchange.route, exchange.status);
    if (succeeded && !takes_audio) return;  // probes and scrapes would drown the rest
    options_.log(fmt::format("{} {} {:.0f} ms: {}", exchange.route, exchange.status, exchange.duration.count() * 1000,
                             succeeded                        ? fmt::format("{:.1f} s of audio", exchange.audio_seconds)
                             : exchange.status == kClientLeft ? "the client left"
                                                              : exchange.fault));
  }

  const Options options_;
  Metrics metrics_;
  TicketOffice office_;
  Listener listener_;
  const int port_;
  whisper_static::Transcriber transcriber_;
  std::jthread thread_;
};

Server::Server(Options options) : state_(std::make_unique<State>(std::move(options))) {}

Server::~Server() = default;

int Server::port() const { return state_->port(); }

std::string Server::description() const { return state_->description(); }

bool Server::has_failed() const { return state_->has_failed(); }

}  // namespace ws::server
