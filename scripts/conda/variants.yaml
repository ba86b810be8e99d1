# The oldest glibc that the package runs on. All other versions come from scripts/env/cpu.yml.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
