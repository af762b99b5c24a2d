//! `--error-catalog`.

use std::process::ExitCode;

use anyhow::Result;
use strum::VariantNames;

use super::args::Cli;
use super::here::current_project;
use super::show::show;
use super::usage::usage_error;
use crate::model::error_category::ErrorCategory;
use crate::model::text::one_line;
use crate::report::errors::Catalog;

pub fn run(cli: &Cli) -> Result<ExitCode> {
    let category = cli
        .report
        .error_catalog
        .as_ref()
        .and_then(Option::as_deref)
        .map(category)
        .transpose()?;
    let catalog = Catalog::load(&current_project()?, category)?;
    show(cli, &catalog, catalog.damage, || catalog.text())
}

fn category(name: &str) -> Result<ErrorCategory> {
    name.replace('-', "_").parse().map_err(|_| {
        let name = one_line(name, 60);
        let names = ErrorCategory::VARIANTS.join(", ");
        usage_error(format!(
            "there is no error category `{name}`. The categories are {names}"
        ))
    })
}
