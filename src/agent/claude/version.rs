//! Whether the CLI is new enough.

use anyhow::{Result, ensure};

use crate::config::value::version;

/// Earlier ones start a resumed session's cost again from zero, so hank would record too little.
const OLDEST_SUPPORTED: &str = "2.1.277";

/// `least` is `CLAUDE_MIN_VERSION`, which can only ask for more.
pub fn check_version(found: &str, least: &str) -> Result<()> {
    let found_version = version(found);
    if found_version.is_none() {
        return Ok(());
    }
    ensure!(
        found_version >= version(OLDEST_SUPPORTED),
        "{found} is older than {OLDEST_SUPPORTED}, the first that reports costs rightly. Run `claude update`."
    );
    ensure!(
        found_version >= version(least),
        "{found} is older than {least} (CLAUDE_MIN_VERSION). Run `claude update`."
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_can_raise_the_least_version_but_not_lower_it() {
        let cases = [
            ("2.1.277", "2.0.76", true),
            ("2.1.276", "2.0.76", false),
            ("2.1.300", "2.2.0", false),
            ("10.0.0", "2.2.0", true),
            ("", "2.2.0", true),
        ];
        for (found, least, accepted) in cases {
            assert_eq!(check_version(found, least).is_ok(), accepted, "{found} for {least}");
        }
    }
}
