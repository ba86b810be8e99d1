# Everything that the CUDA build needs. scripts/run creates it in .env/cuda; the NVIDIA driver comes from the system.
# FFmpeg and Parquet are one version behind cpu.yml, because they have to share Abseil with this LibTorch.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.0=cuda130*
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcudnn-dev
  - libcusolver-dev
  - libcusparse-dev
  - libhwy=1.4
  - libsentencepiece=0.2
  - ffmpeg=8.*=lgpl*
  - nlohmann_json=3.12
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9
  - cli11=2.7
  - cpp-httplib=0.43
  - icu=78
  - libcurl=8
  - openssl=3
  - libparquet=24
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
