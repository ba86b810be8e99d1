// POST /v1/audio/transcriptions and /v1/audio/translations, from the upload to the last byte of the answer.
#pragma once

#include "csrc/server/listener.h"
#include "csrc/server/options.h"
#include "csrc/server/ticket.h"
#include "whisper_static/transcriber.h"

namespace ws::server {

struct TranscriptionRoute {
  // Throws Refusal.
  void operator()(const httplib::Request&, httplib::Response& response, const httplib::ContentReader& reader) const;

  const Options& options;
  TicketOffice& office;
  whisper_static::Transcriber& transcriber;
  whisper_static::Task task;
  std::vector<std::string> model_names;
};

}  // namespace ws::server
