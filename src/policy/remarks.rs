//! Decides which reviews and comments on a pull request may ask for something.

use crate::model::issue::Comment;
use crate::model::pull_request::{LineComment, Review, ReviewState};
use crate::model::round::{DiffLocation, Remark};

/// Oldest first, whoever wrote them. `reviews` are in the order they were made.
pub fn collect(reviews: &[Review], line_comments: &[LineComment], conversation: &[Comment]) -> Vec<Remark> {
    let withdrawn = withdrawn(reviews);
    let mut remarks = Vec::new();
    for review in reviews {
        if review.state != ReviewState::Approved && !withdrawn.contains(&review.comment.id) {
            let mut remark = remark("review", &review.comment);
            remark.comment.created_at = review.submitted_at;
            remarks.push(remark);
        }
    }
    for on_line in line_comments {
        if on_line.pull_request_review_id.is_none_or(|id| !withdrawn.contains(&id)) {
            let mut remark = remark("line", &on_line.comment);
            remark.location = Some(DiffLocation {
                path: on_line.path.clone(),
                line: on_line.line.or(on_line.original_line),
                hunk: on_line.diff_hunk.clone(),
            });
            remarks.push(remark);
        }
    }
    remarks.extend(conversation.iter().map(|comment| remark("comment", comment)));
    remarks.retain(|remark| !remark.comment.text().is_empty());
    remarks.sort_by_key(|remark| remark.comment.created_at);
    remarks
}

fn remark(kind: &str, comment: &Comment) -> Remark {
    Remark {
        id: format!("{kind}-{}", comment.id),
        comment: comment.clone(),
        location: None,
    }
}

/// The ids of drafts, of dismissed reviews, and of requests for changes whose author has since approved.
fn withdrawn(reviews: &[Review]) -> Vec<u64> {
    let mut ids = Vec::new();
    for (place, review) in reviews.iter().enumerate() {
        let is_their_approval = |later: &Review| {
            later.state == ReviewState::Approved && later.comment.author.login() == review.comment.author.login()
        };
        let is_withdrawn = match review.state {
            ReviewState::NotInForce => true,
            ReviewState::ChangesRequested => reviews[place..].iter().any(is_their_approval),
            ReviewState::Approved | ReviewState::Commented => false,
        };
        if is_withdrawn {
            ids.push(review.comment.id);
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    /// Review N is by this author, in this state, and comes with line comment N.
    fn asking(reviews: &[(&str, &str)]) -> Vec<String> {
        let mut made = Vec::new();
        let mut on_lines = Vec::new();
        for (id, (login, state)) in (1..).zip(reviews) {
            let post = json!({
                "id": id, "pull_request_review_id": id, "body": "Hm", "state": state, "user": { "login": login },
            });
            made.push(from_value(post.clone()).unwrap());
            on_lines.push(from_value(post).unwrap());
        }
        let remarks = collect(&made, &on_lines, &[]);
        remarks.into_iter().map(|remark| remark.id).collect()
    }

    #[test]
    fn an_approval_asks_for_nothing_but_its_line_comments_may() {
        assert_eq!(asking(&[("ann", "APPROVED")]), ["line-1"]);
    }

    #[test]
    fn drafts_and_dismissed_reviews_ask_for_nothing() {
        assert!(asking(&[("ann", "PENDING"), ("ann", "DISMISSED")]).is_empty());
    }

    #[test]
    fn only_the_same_persons_later_approval_withdraws_a_request() {
        let request = ("ann", "CHANGES_REQUESTED");
        assert_eq!(asking(&[request, ("ann", "APPROVED")]), ["line-2"]);
        assert_eq!(
            asking(&[request, ("bob", "APPROVED")]),
            ["review-1", "line-1", "line-2"]
        );
        assert_eq!(
            asking(&[("ann", "APPROVED"), request]),
            ["review-2", "line-1", "line-2"]
        );
    }

    #[test]
    fn a_review_without_words_is_no_remark() {
        let review = json!({ "id": 1, "body": " ", "state": "COMMENTED", "user": null, "submitted_at": null });
        assert!(collect(&[from_value(review).unwrap()], &[], &[]).is_empty());
    }
}
