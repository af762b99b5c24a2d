use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn environment() -> Environment {
    [("HOME", "/home/me"), ("SET", "set"), ("EMPTY", "")]
        .map(|(name, value)| (name.into(), value.into()))
        .into()
}

fn last_value(text: &str) -> String {
    read(text, &environment()).unwrap().assignments.pop().unwrap().value
}

#[test]
fn values_read_as_a_shell_reads_them() {
    for (text, value) in [
        ("A=1 # note", "1"),
        ("A=a#b", "a#b"),
        ("A= # nothing", ""),
        ("\u{feff}# it's `fine`\r\n\r\n\texport  A=\"x y\"\r\n", "x y"),
        ("A='$SET \\ \"'\"'\"", "$SET \\ \"'"),
        (r#"A="\$ \" \\ \n \` $""#, "$ \" \\ \\n ` $"),
        ("A=one\\\ntwo", "onetwo"),
        ("A=\"one,\\\r\n two\r\nthree\"", "one, two\nthree"),
        ("export \\\n A=a\\ b", "a b"),
        ("A=$SET/${SET}x$UNSET", "set/setx"),
        ("A=${EMPTY:-${UNSET:-a (b)}}${SET:-no}", "a (b)set"),
        ("A=\"${UNSET:-\"it's\"} ${UNSET:-it's}\"", "it's it's"),
        ("SET=mine\nB=1 A=$SET$B", "mine1"),
        ("A=~/bin:~/x:a~:'~'", "/home/me/bin:/home/me/x:a~:~"),
    ] {
        assert_eq!(last_value(text), value, "{text}");
    }
}

#[test]
fn anything_else_is_an_error_on_its_line() {
    for (text, fix) in [
        ("A=$(date)", "never run"),
        ("A=\"`date`\"", "never run"),
        ("A=${SET:-$(date)}", "never run"),
        ("source other", "never run"),
        ("if true; then", "never run"),
        ("A+=1", "KEY=value"),
        ("A = 1", "no spaces"),
        ("export A =1", "no spaces"),
        ("A=cargo test", "in quotes"),
        ("export A=cargo test", "in quotes"),
        ("A=Bash(git)", "in quotes"),
        ("A=1;B=2", "in quotes"),
        ("A=\"open\nB=1\n", "closing \""),
        ("A='open\nB=1\n", "closing '"),
        ("A=${B:-x\n", "closing }"),
        ("A=${B:=x}", "understood"),
        ("A=$5", "understood"),
        ("A=“x”", "curly"),
    ] {
        let error = read(&format!("# one\r\nB='two\nthree'\n{text}"), &environment()).unwrap_err();
        assert!(error.line == 4 && error.message.contains(fix), "{text}: {error}");
    }
}

#[test]
fn an_export_has_the_last_value_of_its_variable() {
    let file = read("A=1\nexport A B UNSET\nexport C=1\nC=2\nB=3\nD=4", &environment()).unwrap();
    assert_eq!(
        file.exports,
        [("A", "1"), ("B", "3"), ("C", "2")]
            .map(|(a, b)| (a.into(), b.into()))
            .into()
    );
}

#[test]
fn runaway_expansion_and_nesting_are_refused() {
    for text in [
        format!("A=x\n{}", "A=$A$A\n".repeat(80)),
        format!("A={}", "${B:-\"".repeat(50_000)),
    ] {
        assert!(read(&text, &environment()).is_err() && read_symbolic(&text).is_err());
    }
}

#[test]
fn setting_a_key_changes_no_other_byte() {
    let set = |text| with_setting(text, "MAX_LOOPS", "5").unwrap();
    assert_eq!(
        set("\u{feff}export MAX_LOOPS='1' # few\r\nA=1"),
        "\u{feff}export MAX_LOOPS=5 # few\r\nA=1"
    );
    assert_eq!(set("# MAX_LOOPS=1\r\nA=1"), "# MAX_LOOPS=1\r\nA=1\r\nMAX_LOOPS=5\r\n");
    assert_eq!(set("A=1\\"), "A=1\\\n\nMAX_LOOPS=5\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn junk_never_panics(text in r#"(A=|export |\$\{|:-|[ \n\r"'\\$}~#é`(A])*"#) {
        prop_assert_eq!(read(&text, &environment()).is_ok(), read_symbolic(&text).is_ok());
    }

    #[test]
    fn a_written_value_reads_back(value in r#"[ -~é\n]*"#) {
        prop_assert_eq!(last_value(&assignment("A", &value)), value);
    }
}
