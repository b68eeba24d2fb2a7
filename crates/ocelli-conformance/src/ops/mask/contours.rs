//! Its cases are to come.

use crate::room::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {}

impl Testable for Call {
    fn apply(&self, _: &Arguments<'_>) -> Result<Outputs> {
        match *self {}
    }
}

pub(crate) fn cases(_: &mut Cases, _: &Draw) {}

pub(crate) fn random(_: &Draw, _: usize) -> (Call, Inputs) {
    unimplemented!()
}
