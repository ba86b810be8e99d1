# For scripts/build_conda_package, which passes the version and the pins as variants.
package:
  name: whisper-static
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    # Without conda-forge's -mtune and hardening, so that the kernels are the ones that were measured.
    - export CXXFLAGS="-isystem $PREFIX/include"
    - >-
      cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_PREFIX_PATH="$PREFIX" -DPython_EXECUTABLE="$PYTHON"
      -DWS_PYTHON=ON -DWS_TESTS=OFF ${WS_CMAKE_OPTIONS:-}
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - cli11
    - cpp-httplib
    - ffmpeg
    - fmt
    - icu
    - indicators
    - libcurl
    - libhwy
    - libparquet
    - libsentencepiece
    - libtorch
    - nanobind
    - nlohmann_json
    - openssl
    - python
    - xxhash
    - zlib
    # Those above make us link to these.
    - libabseil
    - libarrow
    - libprotobuf
    - zstd
  run:
    - ffmpeg ${{ ffmpeg }}  # the build without GPL parts
    - numpy
    - python

tests:
  - script:
      - whisper_static --version
      - whisper_static_eval --help
  - python:
      imports: [whisper_static]
      pip_check: false

about:
  summary: A C++ runtime for Whisper on LibTorch, with a static KV cache and captured graphs
  license: Apache-2.0
  license_file: LICENSE
