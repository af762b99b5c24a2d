//! `install.sh` and `uninstall.sh`, with the binary that is already built.

use crate::support::*;

const INSTALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh");
const UNINSTALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/uninstall.sh");

fn script(p: &Scratch, args: &[&str]) -> Done {
    Done::of(&mut p.command("sh", args), "")
}

#[test]
fn each_installed_name_runs_its_command_and_uninstalling_leaves_nothing() {
    let p = Scratch::new();
    for _upgrade in 0..2 {
        script(&p, &[INSTALL, "--binary", HANK, "--prefix", "my tools"])
            .exits(0)
            .says("PATH")
            .never_says("Replaced");
    }
    for name in ["enable", "enable-ci", "setup", "import", "dash"] {
        assert!(
            p.sh(&format!("'my tools/bin/hank-{name}' --help"))
                .contains(&format!("Usage: hank {name}"))
        );
    }
    script(&p, &[INSTALL, "uninstall", "--prefix=my tools"]).exits(0);
    assert_eq!(p.sh("find 'my tools' ! -type d"), "");
}

#[test]
fn what_was_there_is_named_and_kept() {
    let p = Scratch::new();
    let launcher = "#!/bin/bash\nexec \"$HOME/.hank/hank_loop.sh\" \"$@\"\n";
    for name in ["hank", "hank-setup", "hank-migrate"] {
        p.write(&format!("../home/.local/bin/{name}"), launcher);
    }
    script(&p, &[UNINSTALL, "-y"]).exits(0).says("installed nothing");
    script(&p, &[INSTALL, "--binary", HANK])
        .exits(0)
        .says("hank-setup, bash Hank's launcher");
    assert_eq!(p.read("../home/.local/share/hank/replaced/hank"), launcher);
    p.sh("cd ~/.local/bin && rm hank hank-dash && echo mine > hank && echo mine > hank-dash");
    script(&p, &[UNINSTALL]).exits(0).says("Left");
    assert_eq!(p.sh("ls ~/.local/bin"), "hank\nhank-dash\nhank-migrate");
}

#[test]
fn a_file_that_is_no_hank_replaces_nothing() {
    let p = Scratch::new();
    p.write("../home/.local/bin/hank", "mine");
    script(&p, &[INSTALL, "--binary", "README.md"])
        .exits(1)
        .says("not a hank");
    script(&p, &[INSTALL, "--prefix"]).exits(2);
    assert_eq!(
        p.sh("cd ~/.local && find . -type f && cat bin/hank"),
        "./bin/hank\nmine"
    );
}

#[test]
fn a_quarantined_download_is_explained() {
    let p = Scratch::new();
    p.write("../bin/xattr", "#!/bin/sh\ntest \"$2\" = com.apple.quarantine\n");
    p.sh("chmod +x ../bin/xattr");
    script(&p, &[INSTALL, "--binary", "README.md"])
        .exits(1)
        .says("xattr -d com.apple.quarantine");
}
