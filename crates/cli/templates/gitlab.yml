# Set REENACT_PACKAGE to the address of reenact-VERSION-linux-x86_64.tar.gz, and each secret as a masked variable.
.reenact:
  image: debian:stable-slim
  before_script:
    # Add here what the app needs.
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates chromium curl
    - curl -fsSL "$REENACT_PACKAGE" | tar -xz -C /usr/local/bin --strip-components=1 --wildcards '*/reenact'

reenact:
  extends: .reenact
  parallel: 2
  script:
    - reenact run --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json "shard-$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths: [shard-*.json]

reenact-report:
  extends: .reenact
  needs: [reenact]
  when: always
  script:
    - reenact report merge shard-*.json --html report.html --junit junit.xml
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
