# What users point at the server. scripts/check_clients creates it in .env/clients.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - openai
  - prometheus_client
  - curl
  - selenium
  - firefox
  - geckodriver
