name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: .ci/run
      - run: ./build.sh package
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: packages/reenact-extension-*.zip
