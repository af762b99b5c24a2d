//! A phased plan's overview, a list of repositories, a remote's address, a round's record in a comment, a failed check's
//! log, and the answer to a push.
#![no_main]

use hank::model::ci_check::log_excerpt;
use hank::model::phases::overview::Overview;
use hank::model::remote::Remote;
use hank::model::repos;
use hank::model::round::RoundRecord;
use hank::policy::push_failure;

libfuzzer_sys::fuzz_target!(|text: &str| {
    Overview::parse(text.to_owned());
    let _ = repos::parse(text);
    Remote::parse(text);
    RoundRecord::read(text);
    log_excerpt(text);
    push_failure::classify(Some(1), text);
    push_failure::servers_words(text);
});
