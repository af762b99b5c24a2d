# Turns issues labelled `hank` into pull requests. Before the first run, in the repository's settings:
# - set the variable HANK_GIT_URL to the git address of hank's source, and HANK_GIT_REV to the commit to build;
# - set the secret ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN for a subscription;
# - under Actions, General, allow GitHub Actions to create pull requests.
name: hank

on:
  issues:
    types: [labeled]
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  work:
    if: github.event_name != 'issues' || github.event.label.name == 'hank'
    runs-on: ubuntu-latest
    timeout-minutes: 330
    permissions:
      contents: write # to push hank/issue-N
      issues: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        runner: [__RUNNERS__]
    # However many issues are labelled at once, no more than these runners work at a time.
    concurrency:
      group: hank-${{ matrix.runner }}
      cancel-in-progress: false
    defaults:
      run:
        working-directory: __FOLDER__
    env:
      HANK_GIT_URL: ${{ vars.HANK_GIT_URL }}
      HANK_GIT_REV: ${{ vars.HANK_GIT_REV }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false # the agent could read them

      - name: Find the version of hank
        id: version
        run: |
          if [ -z "$HANK_GIT_URL" ]; then
            echo "::error::Set the repository variable HANK_GIT_URL to the git address of hank's source."
            exit 1
          fi
          rev="${HANK_GIT_REV:-$(git ls-remote "$HANK_GIT_URL" HEAD | cut -f 1)}"
          echo "rev=${rev:?HANK_GIT_URL is not a git repository that this runner can read}" >> "$GITHUB_OUTPUT"

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/hank
          key: hank-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.rev }}

      - name: Install hank
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          REV: ${{ steps.version.outputs.rev }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$HANK_GIT_URL" --rev "$REV" hank

      - name: Install Claude Code
        run: npm install --global @anthropic-ai/claude-code

      # Install the project's toolchain here. WORKTREE_SETUP_COMMAND in .hankrc installs its dependencies.

      - name: Set up git
        run: |
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"
          # git reads the token from hank's environment, which the agent's does not share.
          git config --global "credential.$GITHUB_SERVER_URL.helper" \
            "!f() { echo username=x-access-token; echo password=\$GH_TOKEN; }; f"

      - name: Work through the issues
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          ON_USAGE_LIMIT: exit
        # The budget is in dollars, for each runner in each run. Exit code 4 means that a limit was reached.
        run: hank --source github --pr --budget __BUDGET__ --max-time 5h || [ $? -eq 4 ]

      - name: Report
        if: always() && steps.version.outcome == 'success'
        run: hank --report >> "$GITHUB_STEP_SUMMARY"
