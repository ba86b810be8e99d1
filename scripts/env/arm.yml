# What cross-compiles the core for aarch64, and runs it. scripts/check_arm creates it in .env/arm.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=14
  - sysroot_linux-aarch64=2.28  # as the torch wheel needs
  - qemu-execve-aarch64=10
  - libhwy=1.4  # for its headers
  - nlohmann_json=3.12
  - cmake=4
  - ninja=1.13
  - python=3.12  # fetches the torch wheel
  - pip
