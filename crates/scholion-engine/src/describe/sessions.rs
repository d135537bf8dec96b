//! The replies that come from transcripts.

use scholion_model::text;

use crate::ops::transfer::sessions::ImportSessionsReply;

const MOST_SHOWN: usize = 5;
const MOST_SHOWN_IN_DRY_RUN: usize = 50;

impl ImportSessionsReply {
    pub fn describe(&self, is_dry_run: bool) -> String {
        let count = self.sessions.values().sum();
        let clients: Vec<String> = self.sessions.iter().map(|(client, count)| format!("{client} {count}")).collect();
        let verb = if is_dry_run { "would capture" } else { "captured" };
        let known = if self.known > 0 { format!(", and {} more came again", self.known) } else { String::new() };
        let mut lines = vec![match count {
            0 if self.empty > 0 => "There was no session to read".to_owned(),
            0 => "Found no session of this repo from any agent client".to_owned(),
            _ => {
                let (sessions, lessons) = (text::counted(count, "session"), text::counted(self.added, "new lesson"));
                format!("Read {sessions} ({}): {verb} {lessons}{known}", clients.join(", "))
            }
        }];
        let most = if is_dry_run { MOST_SHOWN_IN_DRY_RUN } else { MOST_SHOWN };
        lines.extend(self.records.iter().rev().take(most).map(|record| record.line()));
        lines.extend((self.added > most).then(|| format!("and {} more", self.added - most)));
        lines.extend(
            (self.empty > 0).then(|| format!("Passed over {} with no turns", text::counted(self.empty, "transcript"))),
        );
        lines.extend(
            (self.skipped_lines > 0)
                .then(|| format!("Skipped {}: too long, or not JSON", text::counted(self.skipped_lines, "line"))),
        );
        lines.extend(self.unread.iter().take(MOST_SHOWN_IN_DRY_RUN).cloned());
        lines.extend(
            (self.unread.len() > MOST_SHOWN_IN_DRY_RUN)
                .then(|| format!("In all, {} files were not read", self.unread.len())),
        );
        if self.added > 0 && !is_dry_run {
            lines
                .push("They stay on this machine until `av confirm ID`; `av purge ID` removes one for good".to_owned());
        }
        lines.iter().map(|line| text::one_line(line) + "\n").collect()
    }
}
