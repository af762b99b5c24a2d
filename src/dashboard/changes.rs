//! Turns one snapshot into the next with as little as will do, so that an update does not grow with the history.

use serde::Serialize;
use serde_json::Value;

use super::served::summary;

/// The new list is `old[drop..drop + keep]`, and then `add`.
#[derive(Debug, PartialEq, Serialize)]
struct Splice<'a> {
    drop: usize,
    keep: usize,
    add: &'a [Value],
}

/// `new`, with `changes` in place of its `history`: a splice for each list that differs from `old`'s.
pub fn between(old: &Value, new: &Value) -> Value {
    let lists = new["history"].as_object().into_iter().flatten();
    let changed = lists.filter(|(name, list)| old["history"][name] != **list);
    let changes = changed.map(|(name, list)| {
        (
            name.clone(),
            serde_json::json!(splice(items(&old["history"][name]), items(list))),
        )
    });
    let mut update = summary(new);
    update["changes"] = changes.collect();
    update
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The lists are windows that slide, so the new one usually starts somewhere in the old.
fn splice<'a>(old: &[Value], new: &'a [Value]) -> Splice<'a> {
    let mut best = (0, 0);
    for drop in 0..old.len() {
        if old.len() - drop <= best.1 {
            break;
        }
        let keep = old[drop..].iter().zip(new).take_while(|(a, b)| a == b).count();
        best = if keep > best.1 { (drop, keep) } else { best };
    }
    Splice {
        drop: best.0,
        keep: best.1,
        add: &new[best.1..],
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_update_holds_only_what_is_new_in_the_history() {
        let old = json!({"status": "running", "history": {"events": [1, 2, 3], "plan": ["a"]}});
        let new = json!({"status": "halted", "history": {"events": [2, 3, 4], "plan": ["a"]}});
        let changes = json!({"events": {"drop": 1, "keep": 2, "add": [4]}});
        assert_eq!(between(&old, &new), json!({"status": "halted", "changes": changes}));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_splice_rebuilds_the_new_list(old in vec(0..3u8, 0..12), new in vec(0..3u8, 0..12)) {
            let old = json!(old); let new = json!(new);
            let Splice { drop, keep, add } = splice(items(&old), items(&new));
            prop_assert_eq!([&items(&old)[drop..drop + keep], add].concat(), items(&new));
        }
    }
}
