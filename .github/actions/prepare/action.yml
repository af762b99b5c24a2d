name: Prepare the runner
description: Installs the Rust version that Cargo.toml names, and lets the sandbox tests start bubblewrap.

runs:
  using: composite
  steps:
    - name: Install Rust
      shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
        rustup default "$version"
    - name: Allow user namespaces
      if: runner.os == 'Linux'
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
