#include "csrc/measure/child_process.h"

#include <c10/util/Exception.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace ws {
namespace {

using nlohmann::json;

[[noreturn]] void answer(const std::function<json()>& work, int descriptor) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  json reply;
  try {
    reply["result"] = work();
  } catch (const c10::Error& error) {
    reply = {{"error", error.what_without_backtrace()}};
  } catch (const std::exception& error) {
    reply = {{"error", error.what()}};
  }
  const std::vector<uint8_t> bytes = json::to_cbor(reply);
  FILE* out = fdopen(descriptor, "w");
  const bool sent = out != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), out) == bytes.size();
  _exit(sent && std::fflush(nullptr) == 0 ? 0 : 1);
}

}  // namespace

json in_child_process(const std::function<json()>& work) {
  std::fflush(nullptr);
  malloc_trim(0);  // or what this process has freed would count as the child's memory
  int ends[2];
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) answer(work, ends[1]);

  FILE* in = fdopen(ends[0], "r");
  json reply = json::from_cbor(in, true, false);
  std::fclose(in);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("the measuring process was ended by a signal ({}){}",
                                         strsignal(WTERMSIG(status)),
                                         WTERMSIG(status) == SIGKILL ? "; if memory ran out, lower --batch-size" : ""));
  }
  if (!reply.is_object()) throw std::runtime_error("the measuring process ended without a result");
  if (reply.contains("error")) throw std::runtime_error(reply["error"].get<std::string>());
  return std::move(reply["result"]);
}

}  // namespace ws
