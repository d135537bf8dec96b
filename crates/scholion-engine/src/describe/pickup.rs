//! The reply to a pickup.

use scholion_model::{TaskState, text};
use scholion_relay::NOTICE;

use crate::ops::pickup::{PickupReply, TaskPickup};
use crate::packs::drift::Drift;

pub fn describe_pickup(reply: &PickupReply) -> String {
    let TaskPickup { pickup, task, drift, reviews, checks, candidates, last_session } = &reply.data;
    let reasons = if pickup.reasons.is_empty() { String::new() } else { format!(": {}", pickup.reasons.join(", ")) };
    let mut lines = vec![format!("{} (authority: none){reasons}", reply.code)];
    let Some(((task, recency), acceptance)) = task.as_ref().zip(pickup.recency).zip(pickup.acceptance) else {
        let advice = if candidates.is_empty() {
            "See `av task list`".to_owned()
        } else {
            format!("Name one with --task: {}", text::listed(candidates, 20))
        };
        return format!("{}\n{advice}\n", lines[0]);
    };
    let observed = pickup
        .record
        .as_ref()
        .and_then(|record| Some(format!(", observed {} by {}", record.context_as_of?, record.actor)));
    let reviews = reviews.iter().map(|review| {
        format!(
            "; {} by {} on {} files",
            review.verdict,
            review.author,
            if review.current { "these" } else { "earlier" }
        )
    });
    let checks = checks.iter().map(|check| format!("; `{}` {check}", text::cut_at_word(&check.command, 60)));
    lines.extend([
        format!("match: {}, {}/{} ({})", pickup.matched, task.repo, task.slug, task.standing()),
        format!("integrity: {}", pickup.integrity),
        format!("recency: {recency}{}", observed.unwrap_or_default()),
        format!("acceptance: {acceptance}{}", reviews.chain(checks).collect::<String>()),
        format!("drift: {}", drift.as_ref().map_or("unknown".to_owned(), describe_drift)),
    ]);
    if let Some(record) = &pickup.record {
        lines.push(NOTICE.to_owned());
        let parts = [
            ("Recorded next step", &record.recorded_next_step),
            ("Done", &record.last_observed_outcome),
            ("Broken", &record.unfinished_step),
        ];
        lines.extend(
            parts
                .iter()
                .filter_map(|(label, part)| Some(format!("{label}: {}", text::cut_at_word(part.as_ref()?, 600)))),
        );
    }
    lines.extend(last_session.iter().flat_map(|text| text.lines()).map(str::to_owned));
    lines.extend(
        (task.state == TaskState::HandedOff || task.lapsed).then(|| format!("To take it: av claim {}", task.slug)),
    );
    lines.iter().map(|line| text::one_line(line) + "\n").collect()
}

fn describe_drift(drift: &Drift) -> String {
    let lists = [
        ("edited since the handoff", &drift.edited_files),
        ("anchored code changed", &drift.changed_anchors),
        ("changed on trunk", &drift.changed_on_trunk),
    ];
    let mut parts: Vec<String> = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(label, list)| format!("{label}: {}", text::listed(list, 5)))
        .collect();
    parts.extend(
        (drift.trunk_commits > 0)
            .then(|| format!("trunk has moved by {}", text::counted(drift.trunk_commits, "commit"))),
    );
    if parts.is_empty() { "none".to_owned() } else { parts.join("; ") }
}
