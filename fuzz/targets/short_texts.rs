//! A phased plan's overview, a list of repositories, a remote's address, and a round's record in a comment.
#![no_main]

use hank::model::phases::overview::Overview;
use hank::model::remote::Remote;
use hank::model::repos;
use hank::model::round::RoundRecord;

libfuzzer_sys::fuzz_target!(|text: &str| {
    Overview::parse(text.to_owned());
    let _ = repos::parse(text);
    Remote::parse(text);
    RoundRecord::read(text);
});
