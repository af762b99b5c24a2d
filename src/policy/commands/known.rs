//! The programs that the default list allows.

use super::arguments::is_listed;

const BUILTINS: &str = ": . [ bg break builtin cd command continue deactivate declare dirs disown echo eval exec exit export false \
    fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt \
    source test times trap true type typeset ulimit umask unset wait";
const FILE_UTILITIES: &str = "basename bunzip2 bzcat bzip2 chgrp chmod chown cksum cmp cp csplit dd df diff diff3 \
    dirname dos2unix du file find gunzip gzip install ln ls md5 md5sum mkdir mkfifo mktemp mv patch readlink realpath \
    rm rmdir rsync sha1sum sha256sum sha512sum shasum split sqlite3 stat sync tar touch tree truncate unlink unxz \
    unzip xz xzcat zcat zip zipinfo zstd";
const TEXT_UTILITIES: &str = "ag awk base32 base64 bc cat column comm cut dc egrep envsubst expand expr fgrep fmt fold \
    gawk grep head hexdump iconv join jq less mawk more nl numfmt od paste perl python python3 rev rg sed seq shuf \
    sort sponge strings tac tail tee tr tsort unexpand uniq wc xmllint xxd yes yq zgrep";
/// These only look, or wait.
const SYSTEM_UTILITIES: &str = "actionlint arch b2sum cal clear cloc date free getconf groups hadolint hostname id ldd locale \
    lscpu lsof netstat nm nproc objdump otool pgrep printenv ps pstree readelf scc shellcheck size sleep ss sw_vers \
    tokei tput tty uname uptime uuidgen whereis which whoami yamllint";
/// What these run is judged too.
const RUNNERS: &str = "bash dash env fd fdfind flock git hyperfine nice nohup setsid sh stdbuf time timeout xargs zsh";

/// A project that has the first program has the others as its toolchain too.
const TOOLCHAINS: [(&str, &str); 6] = [
    (
        "pytest",
        "alembic autoflake autopep8 bandit basedpyright behave black codespell coverage django-admin flake8 flask \
         gunicorn hatch ipython isort jupyter maturin mkdocs mypy nox pdm pip pip-audit pip-compile pip-sync pip3 pipenv \
         poetry pre-commit py.test pycodestyle pydocstyle pyflakes pylint pyright pyupgrade ruff sphinx-build tox ty uv \
         uvicorn uvx virtualenv yapf",
    ),
    (
        "node",
        "biome bun bunx corepack eslint jest mocha next npm npx nx playwright pnpm prettier ts-node tsc tsx turbo vite \
         vitest yarn",
    ),
    (
        "go",
        "buf dlv gofmt gofumpt goimports golangci-lint golint gopls gosec gotestsum govulncheck mockery mockgen protoc \
         revive sqlc staticcheck stringer swag templ wire",
    ),
    (
        "cargo",
        "bindgen cargo-clippy cargo-fmt cargo-insta cargo-nextest cbindgen mdbook rustc rustdoc rustfmt rustup taplo \
         trunk wasm-pack",
    ),
    ("java", "jar javac javap kotlinc"),
    (
        "make",
        "ar c++ cc clang clang++ clang-format cmake ctest g++ gcc ld ninja pkg-config",
    ),
];

/// Toolchains for which hank detects no verify command: the files that show one, and its programs.
const SHOWN_BY_FILES: [(&str, &str); 5] = [
    ("justfile Justfile .justfile", "just"),
    ("Taskfile.yml Taskfile.yaml", "task"),
    (
        "CMakeLists.txt meson.build",
        "c++ cc clang clang++ cmake ctest g++ gcc make meson ninja",
    ),
    ("Gemfile", "bundle rails rake rspec rubocop ruby"),
    ("composer.json", "composer php phpunit"),
];

/// Claude Code runs these without a rule, as long as they only read inside the project.
const READ_ONLY: &str = "[ basename cat cd cut date diff dirname du echo exit false file find grep head ls printf pwd rg \
    sleep sort stat tail test tr true uniq wc which";
/// Claude Code looks past these for the real command.
const TRANSPARENT: &str = "time timeout nice nohup";
const HARMLESS_VARIABLES: &str = "CI NODE_ENV RUST_LOG RUST_BACKTRACE";

/// Allowed in every project.
pub fn is_ordinary(program: &str) -> bool {
    let lists = [BUILTINS, FILE_UTILITIES, TEXT_UTILITIES, SYSTEM_UTILITIES, RUNNERS];
    lists
        .iter()
        .any(|list| is_listed(list, without_version(program)) || is_listed(list, program))
}

/// Whether a program belongs with one that was detected.
pub fn is_in_toolchain(detected: &str, program: &str) -> bool {
    let program = without_version(program);
    let is_member = |(first, others): &(&str, &str)| *first == detected && is_listed(others, program);
    detected == program || TOOLCHAINS.iter().any(is_member)
}

/// A project that has one of these files at its root has the program as its toolchain.
pub fn files_that_show(program: &str) -> impl Iterator<Item = &'static str> {
    let rows = SHOWN_BY_FILES
        .iter()
        .filter(move |(_, programs)| is_listed(programs, program));
    rows.flat_map(|(files, _)| files.split(' '))
}

/// `python3.12` is `python3`.
fn without_version(program: &str) -> &str {
    match program.split_once('.') {
        Some((name, version)) if version.parse::<u8>().is_ok() => name,
        _ => program,
    }
}

/// Allowed under a list that the user set, too.
pub fn needs_no_rule(program: &str) -> bool {
    is_listed(READ_ONLY, program) || is_transparent(program)
}

pub fn is_transparent(program: &str) -> bool {
    is_listed(TRANSPARENT, program)
}

/// Whether Claude Code matches its rules as if this assignment were not there.
pub fn is_harmless(assignment: &str) -> bool {
    assignment
        .split_once('=')
        .is_some_and(|(name, _)| is_listed(HARMLESS_VARIABLES, name))
}
