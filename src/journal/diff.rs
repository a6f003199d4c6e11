//! A JSON Patch between two JSON texts.
//!
//! `json_patch::diff` needs both as trees, which for a loop of thousands of tasks costs more memory
//! and time than all else in a step. Here, parts whose bytes are equal are never parsed.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Operation<'a> {
    Add { path: String, value: &'a RawValue },
    Remove { path: String },
    Replace { path: String, value: &'a RawValue },
}

pub fn diff<'a>(old: &RawValue, new: &'a RawValue) -> Vec<Operation<'a>> {
    let mut patch = Vec::new();
    walk(old, new, "", &mut patch);
    patch
}

fn walk<'a>(old: &RawValue, new: &'a RawValue, path: &str, patch: &mut Vec<Operation<'a>>) {
    if old.get() == new.get() {
        return;
    }
    let under = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
    if let (Some(mut old), Some(new)) = (fields(old), fields(new)) {
        for (key, value) in new {
            match old.remove(&key) {
                Some(old) => walk(old, value, &under(&key), patch),
                None => patch.push(Operation::Add {
                    path: under(&key),
                    value,
                }),
            }
        }
        patch.extend(old.keys().map(|key| Operation::Remove { path: under(key) }));
    } else if let (Some(old), Some(new)) = (items(old), items(new)) {
        let at = |index: usize| format!("{path}/{index}");
        for (index, &value) in new.iter().enumerate() {
            match old.get(index) {
                Some(old) if old.get() == value.get() => {}
                Some(old) => walk(old, value, &at(index), patch),
                None => patch.push(Operation::Add {
                    path: at(index),
                    value,
                }),
            }
        }
        let gone = (new.len()..old.len()).rev();
        patch.extend(gone.map(|index| Operation::Remove { path: at(index) }));
    } else {
        patch.push(Operation::Replace {
            path: path.to_owned(),
            value: new,
        });
    }
}

fn fields(json: &RawValue) -> Option<BTreeMap<String, &RawValue>> {
    json.get()
        .starts_with('{')
        .then(|| serde_json::from_str(json.get()).ok())?
}

fn items(json: &RawValue) -> Option<Vec<&RawValue>> {
    json.get()
        .starts_with('[')
        .then(|| serde_json::from_str(json.get()).ok())?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{Just, ProptestConfig, Strategy, prop, prop_oneof, proptest};
    use proptest::test_runner::RngSeed;
    use serde_json::Value;
    use serde_json::value::to_raw_value;

    use super::*;

    fn json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            (0..3).prop_map(Value::from),
            "[a\"{]?".prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[a~/0\"]{0,2}", inner, 0..4)
                    .prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_patch_turns_the_old_value_into_the_new(mut old in json(), new in json()) {
            let texts = [&old, &new].map(|value| to_raw_value(value).unwrap());
            let patch = serde_json::to_string(&diff(&texts[0], &texts[1])).unwrap();
            json_patch::patch(&mut old, &serde_json::from_str::<json_patch::Patch>(&patch).unwrap()).unwrap();
            assert_eq!(old, new);
        }
    }
}
