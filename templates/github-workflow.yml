# Turns issues labelled `hank` into pull requests, and follows those through their reviews and checks.
# Before the first run, in the repository's settings:
# - set the variable HANK_GIT_URL to the address of hank's repository, and HANK_GIT_REV to a release's tag or a commit;
# - set the secret ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN for a subscription;
# - set the secret HANK_TOKEN to a personal access token, so that your checks run on hank's pull requests unprompted.
#   Without one, allow GitHub Actions to create pull requests, under Actions, General.
name: hank

on:
  issues:
    types: [labeled, unlabeled]
  issue_comment:
    types: [created]
  # A comment on a line arrives as part of a review.
  pull_request_review:
    types: [submitted]
  # GitHub reports its own checks only as workflow runs. Name every workflow that checks pull requests.
  workflow_run:
    workflows: __WORKFLOWS__
    types: [completed]
    branches: ["hank/issue-*"]
  check_suite:
    types: [completed]
  status:
  # No event tells of a conflict.
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  # A job that a review starts is a check on the pull request, and runs that pull request's own files.
  # So this one only starts the real work, on the default branch. hank knows it by its name.
  review:
    name: __OWN_JOB__
    if: >-
      github.event_name == 'pull_request_review'
      && github.event.pull_request.head.repo.full_name == github.repository
      && startsWith(github.event.pull_request.head.ref, 'hank/issue-')
      && github.event.review.author_association != 'NONE'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.repository.default_branch }}
        run: gh workflow run hank.yml --repo "$GITHUB_REPOSITORY" --ref "$BRANCH"

  # These conditions only save runners. hank decides whose words count.
  work:
    if: >-
      github.event_name == 'schedule'
      || github.event_name == 'workflow_dispatch'
      || (github.event.action == 'labeled' && github.event.label.name == 'hank')
      || (github.event.action == 'unlabeled' && github.event.sender.type != 'Bot'
        && (github.event.label.name == 'hank:blocked' || github.event.label.name == 'hank:review'))
      || (github.event_name == 'issue_comment'
        && contains(github.event.issue.body, '<!-- hank:pull-request -->')
        && github.event.comment.author_association != 'NONE'
        && !startsWith(github.event.comment.body, '<!-- hank:'))
      || (contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion)
        && github.event.workflow_run.head_repository.full_name == github.repository)
      || (contains(fromJSON('["failure", "timed_out"]'), github.event.check_suite.conclusion)
        && startsWith(github.event.check_suite.head_branch, 'hank/issue-'))
      || (contains(fromJSON('["failure", "error"]'), github.event.state)
        && contains(join(github.event.branches.*.name), 'hank/issue-'))
    runs-on: ubuntu-latest
    timeout-minutes: 330
    permissions:
      contents: write # to push hank/issue-N
      issues: write
      pull-requests: write
      checks: read
      statuses: read
      actions: read # for the logs of failed jobs
    strategy:
      fail-fast: false
      matrix:
        runner: [__RUNNERS__]
    # However many events come at once, no more than these runners work at a time.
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

      - name: Install a release of hank, or find the commit to build
        id: version
        run: |
          if [ -z "$HANK_GIT_URL" ]; then
            echo "::error::Set the repository variable HANK_GIT_URL to the address of hank's repository."
            exit 1
          fi
          release="${HANK_GIT_URL%.git}/releases/latest/download"
          if [ -n "$HANK_GIT_REV" ]; then
            release="${HANK_GIT_URL%.git}/releases/download/$HANK_GIT_REV"
          fi
          cd "$(mktemp -d)"
          if curl -fsSL --retry 3 -O "$release/SHA256SUMS" && grep -e "-$(uname -m)-unknown-linux-musl.tar.gz" SHA256SUMS > sum; then
            read -r _ archive < sum
            curl -fsSL --retry 3 -O "$release/$archive"
            sha256sum --check sum
            tar -xzf "$archive" --strip-components 1
            echo "$PWD" >> "$GITHUB_PATH"
          else
            rev="${HANK_GIT_REV:-$(git ls-remote "$HANK_GIT_URL" HEAD | cut -f 1)}"
            echo "build=${rev:?HANK_GIT_URL is not a git repository that this runner can read}" >> "$GITHUB_OUTPUT"
          fi

      - uses: actions/cache@v5
        id: cache
        if: steps.version.outputs.build
        with:
          path: ~/.cargo/bin/hank
          key: hank-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.build }}

      - name: Build hank
        if: steps.version.outputs.build && steps.cache.outputs.cache-hit != 'true'
        env:
          REV: ${{ steps.version.outputs.build }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$HANK_GIT_URL" --rev "$REV" hank-loop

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

      - name: Work through the pull requests and issues
        env:
          # Not an app's token: that expires after an hour.
          GH_TOKEN: ${{ secrets.HANK_TOKEN || github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          ON_USAGE_LIMIT: exit
        # The budget is in dollars, for each runner in each run. Exit code 4 means that a limit was reached.
        run: hank --source github --pr --budget __BUDGET__ --max-time 5h || [ $? -eq 4 ]

      - name: Keep work whose push was refused
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: hank-refused-${{ matrix.runner }}
          path: ${{ runner.temp }}/hank-refused
          if-no-files-found: ignore

      - name: Report
        if: always() && steps.version.outcome == 'success'
        run: hank --report >> "$GITHUB_STEP_SUMMARY"
