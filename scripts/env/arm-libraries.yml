# What the aarch64 torch wheel expects of the system. scripts/check_arm creates it, for linux-aarch64.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libzlib=1
