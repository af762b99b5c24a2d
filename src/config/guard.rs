//! The part of `.hankrc` that an agent must not change unnoticed.

use std::collections::BTreeMap;

use super::value::Kind;
use super::{hankrc, keys, rules};

/// Each guarded key and each `export NAME`, with what the file says for it. The map does not depend on comments,
/// order or the environment, and holds no secret.
pub fn guarded(text: &str) -> Result<BTreeMap<String, String>, hankrc::Error> {
    let file = hankrc::read_symbolic(text)?;
    let mut map: BTreeMap<_, _> = file
        .exports
        .into_iter()
        .map(|(name, value)| (format!("export {name}"), value))
        .collect();
    for assignment in file.assignments {
        let Some(key) = keys::find(&assignment.name).filter(|key| key.guarded) else {
            continue;
        };
        let list = (key.kind == Kind::Rules)
            .then(|| rules::parse_list(&assignment.value).ok())
            .flatten();
        let sorted = list.map(|mut list| {
            list.sort();
            list.join(",")
        });
        map.insert(key.name.to_owned(), sorted.unwrap_or(assignment.value));
    }
    Ok(map)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_and_harmless_keys_make_no_difference() {
        assert_eq!(
            guarded("VERIFY_COMMAND='make test'\nALLOWED_TOOLS=Read,Edit\nexport A=$B\nPROJECT_NAME=a"),
            guarded(
                "# note\r\nA=\"${B}\"\nexport A\nCLAUDE_ALLOWED_TOOLS='Edit Read'\nT=test\nVERIFY_COMMAND=\"make $T\""
            ),
        );
    }

    #[test]
    fn every_way_of_changing_a_guarded_value_shows() {
        for (before, after) in [
            ("", "VERIFY_COMMAND="),
            ("MAX_COST_USD=5", "MAX_COST_USD=5\nmax_cost_usd=0"),
            ("T=false\nVERIFY_COMMAND=$T", "T=true\nVERIFY_COMMAND=$T"),
            ("T=$E\nVERIFY_COMMAND=${T:-false}", "T=$E\nVERIFY_COMMAND=${T:-true}"),
            ("VERIFY_COMMAND='${E}'", "VERIFY_COMMAND=${E}"),
            ("PATH=/x", "PATH=/x\nexport PATH"),
            ("export API_KEY=one", "export API_KEY=two"),
        ] {
            assert_ne!(guarded(before), guarded(after), "{after}");
        }
    }

    #[test]
    fn secrets_are_left_out() {
        let map =
            guarded("export MY_TOKEN=hush\nNOTIFY_COMMAND=\"tell $MY_TOKEN\"\nNOTIFY_WEBHOOK=https://h/hush").unwrap();
        assert!(map.len() == 3 && !format!("{map:?}").contains("hush"), "{map:?}");
    }
}
