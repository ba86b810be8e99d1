#include "whisper_static/version.h"

namespace whisper_static {

const char* version() { return WS_VERSION; }

}  // namespace whisper_static
