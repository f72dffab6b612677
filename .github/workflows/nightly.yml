name: Nightly

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      # For Gitea, RabbitMQ and Firefox.
      - uses: mamba-org/setup-micromamba@v2
      - run: ./build.sh test --all
        shell: bash -el {0}
