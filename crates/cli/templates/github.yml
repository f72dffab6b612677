name: Reenact

on: [push, pull_request]

permissions:
  contents: read

env:
  # The address of reenact-VERSION-linux-x86_64.tar.gz.
  REENACT_PACKAGE: ${{ vars.REENACT_PACKAGE }}

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - run: curl -fsSL "$REENACT_PACKAGE" | sudo tar -xz -C /usr/local/bin --strip-components=1 --wildcards '*/reenact'
      # Install here what the app needs.
      - run: reenact run --shard ${{ matrix.shard }}/2 --json shard-${{ matrix.shard }}.json
        env:
          PASSWORD: ${{ secrets.PASSWORD }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  report:
    needs: test
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: curl -fsSL "$REENACT_PACKAGE" | sudo tar -xz -C /usr/local/bin --strip-components=1 --wildcards '*/reenact'
      - run: reenact report merge shard-*.json --html report.html --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            report.html
            junit.xml
