//! The kinds of error that the journal and the error catalog know.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum ErrorCategory {
    RateLimit,
    UsageLimit,
    Authentication,
    Billing,
    Timeout,
    PermissionDenied,
    ContextOverflow,
    ApiError,
    DependencyError,
    BuildError,
    TestFailure,
    Unknown,
}
