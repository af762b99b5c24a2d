# The CLI's headless behaviour changes between versions. CI pins one; this finds out when the newest differs.
name: Latest Claude Code

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  real-cli:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: .ci/run real-cli
        env:
          CLAUDE_VERSION: latest
