# What builds the conda package and checks the packages. Their scripts create it in .env/packages.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
  - ccache=4
  - python=3.13
  - pyarrow-core  # writes a data set
  - libparquet
