#pragma once

namespace whisper_static {

// Of the library, such as "1.2.3".
const char* version();

}  // namespace whisper_static
