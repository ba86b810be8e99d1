# The runtimes that we compare with. scripts/compare_peers creates it in .env/peers, and adds peers.txt from PyPI.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch=2.13.*=cpu_mkl*
  - torchvision=0.28.*=cpu*
  - whisper.cpp=1.8.3
