//! How a child's environment differs from hank's own.

use std::process::Command;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChildEnv {
    /// Of two values for one name, the later stands.
    pub set: Vec<(String, String)>,
    /// These are withheld, even if they are also set.
    pub remove: Vec<String>,
}

impl ChildEnv {
    pub fn with(variables: &[(String, String)]) -> Self {
        Self {
            set: variables.to_vec(),
            remove: Vec::new(),
        }
    }

    /// What has been set for a command so far.
    pub fn of(command: &Command) -> Self {
        let mut env = Self::default();
        for (name, value) in command.get_envs() {
            let name = name.to_string_lossy().into_owned();
            match value {
                Some(value) => env.set.push((name, value.to_string_lossy().into_owned())),
                None => env.remove.push(name),
            }
        }
        env
    }

    pub fn apply(&self, command: &mut Command) {
        command.envs(self.set.iter().cloned());
        for name in &self.remove {
            command.env_remove(name);
        }
    }

    /// The value that the child will see.
    pub fn get(&self, name: &str) -> Option<String> {
        if self.remove.iter().any(|removed| removed == name) {
            return None;
        }
        match self.set.iter().rfind(|(set, _)| set == name) {
            Some((_, value)) => Some(value.clone()),
            None => std::env::var(name).ok(),
        }
    }
}
