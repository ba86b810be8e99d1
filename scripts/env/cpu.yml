# Everything that the CPU build needs. scripts/run and scripts/test create it in .env/cpu.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.14.*=cpu*
  - libhwy=1.4
  - libsentencepiece=0.2
  - ffmpeg=9.*=lgpl*
  - nlohmann_json=3.12
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9
  - cli11=2.7
  - cpp-httplib=0.43
  - icu=78
  - libcurl=8
  - openssl=3
  - libparquet=25
  - zlib=1.3
  - xxhash=0.8
  - fmt=12
  - indicators=2.3
  - rapidcheck=2023.4.13
  - cmake=4
  - ninja=1.13
  - ccache=4
  - pkg-config
  - gxx=14
